import { Fault, type FaultInit } from '../../src/errors.ts';
import { read as parseEnv } from '../../src/formats/env/parse.ts';
import { read as parseIni } from '../../src/formats/ini/parse.ts';
import { read as parseJson5 } from '../../src/formats/json5/parse.ts';
import { read as parseMarkdown } from '../../src/formats/markdown/parse.ts';
import { read as parseProperties } from '../../src/formats/properties/parse.ts';
import type { MappedTranscript } from '../../src/formats/shared/transcript/transcript-builder.ts';
import { read as parseToml } from '../../src/formats/toml/parse.ts';
import { read as parseXml } from '../../src/formats/xml/parse.ts';
import { read as parseYaml } from '../../src/formats/yaml/parse.ts';

export const PARSERS = {
  env: parseEnv,
  ini: parseIni,
  json5: parseJson5,
  markdown: parseMarkdown,
  properties: parseProperties,
  toml: parseToml,
  xml: parseXml,
  yaml: parseYaml,
};

export type ParserName = keyof typeof PARSERS;

export type Parser = (source: string) => MappedTranscript;

export interface TranscriptNode {
  path: string;
  startOffset: number;
  key: string | undefined;
  /** A scalar's JSON, or a container's opening bracket. */
  token: string;
}

export function getJsonText(transcript: MappedTranscript): string {
  return Buffer.from(transcript.json).toString();
}

/** Lists every node by tokenizing the JSON of `transcript`, independently of its span table. */
export function listNodes(transcript: MappedTranscript): TranscriptNode[] {
  const bytes = Buffer.from(transcript.json).toString('latin1');
  const decodeUtf8 = (text: string): string => Buffer.from(text, 'latin1').toString();
  const nodes: TranscriptNode[] = [];
  const openContainers: { path: string; itemCount: number }[] = [];
  const pattern = /(?:("(?:[^"\\]|\\.)*"):)?("(?:[^"\\]|\\.)*"|[[\]{}]|[^,\]}]+)/g;
  for (const match of bytes.matchAll(pattern)) {
    const token = decodeUtf8(match[2]);
    if (token === ']' || token === '}') {
      openContainers.pop();
      continue;
    }
    const key = match[1] && JSON.parse(decodeUtf8(match[1]));
    const parent = openContainers.at(-1);
    const step = key === undefined ? `[${parent && parent.itemCount++}]` : `.${key}`;
    const path = parent ? parent.path + step : '';
    nodes.push({ path, startOffset: match.index, key, token });
    if (token === '[' || token === '{') openContainers.push({ path, itemCount: 0 });
  }
  return nodes;
}

/**
 * Parses `source` and returns the span, position and tag of the node at `path`, such as `.a[0]`.
 */
export function inspectNode(parse: Parser, source: string, path: string) {
  const transcript = parse(source);
  const { startOffset } = listNodes(transcript).findLast((node) => node.path === path)!;
  const span = transcript.positions.getSpan(startOffset);
  const { line, col } = transcript.positions.getPosition(startOffset);
  return {
    ...span,
    position: `${line}:${col}`,
    key: source.slice(span.keyStart, span.keyEnd),
    value: source.slice(span.valueStart, span.valueEnd),
    tag: transcript.positions.getTag(startOffset),
  };
}

/**
 * Returns the transcript, or the fields of the `Fault` that `parse` throws. Rethrows any other
 * error.
 */
export function tryParse(parse: Parser, source: string): MappedTranscript | FaultInit {
  try {
    return parse(source);
  } catch (error) {
    if (error instanceof Fault) return error.init;
    throw error;
  }
}
