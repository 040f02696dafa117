import { Fault } from '../../errors.ts';
import type { ParseOptions } from '../format.ts';
import type { Range } from '../shared/editing/bracketed-lists.ts';
import {
  type MappedTranscript,
  type Node,
  TranscriptBuilder,
} from '../shared/transcript/transcript-builder.ts';
import {
  detectDialectByFileName,
  detectDialectBySections,
  type IniDialectName,
  usesPercentInterpolation,
} from './dialect-detection.ts';
import { DIALECT_RULES, type DialectRules, INCLUDE_DIRECTIVE } from './dialect-rules.ts';
import {
  isCommentLine,
  readLine,
  SECTION_HEADER,
  type SourceLine,
  stripComment,
} from './value-scanners.ts';

/** One occurrence of a section header. Its range includes the brackets. */
export interface SectionHeader extends Range {
  /** The offset of the section's first header, which is the `valueStart` of its span. */
  sectionStart: number;
  nameRanges: Range[];
}

export interface IniTranscript extends MappedTranscript {
  dialect: IniDialectName;
  /** True if neither the options nor the file name selected `dialect`. */
  isDialectFromSections: boolean;
  /** Whether a `%` in a value must start `%%` or `%(name)s`. */
  hasInterpolation: boolean;
  /** Parses the text again, because only an edit needs the headers. */
  listHeaders(): SectionHeader[];
}

const SUBSECTION = /^([\w.-]+)[ \t]+"(.*)"$/s;
const DOTTED_SUBSECTION = /^([\w-]+)\.([\w.-]+)$/;
/** A header that other text follows. A quoted subsection may contain `]`. */
const HEADER_PREFIX = /^\[([\w.-]+[ \t]+"(?:\\.|[^"\\])*"|[^\]]*)\]/;

export function read(source: string, options: ParseOptions = {}): IniTranscript {
  const declaredDialect =
    options.dialect ?? (options.file ? detectDialectByFileName(options.file) : undefined);
  const dialect = declaredDialect ?? detectDialectBySections(source);
  const isDialectFromSections = declaredDialect === undefined;
  const parse = (headers?: SectionHeader[]): MappedTranscript =>
    new IniParser(source, DIALECT_RULES[dialect], options.array ?? [], headers).parseDocument();
  const listHeaders = (): SectionHeader[] => {
    const headers: SectionHeader[] = [];
    parse(headers);
    return headers;
  };
  const hasInterpolation = dialect === 'python' && usesPercentInterpolation(options.file ?? '');
  return { ...parse(), dialect, isDialectFromSections, hasInterpolation, listHeaders };
}

class IniParser {
  private readonly builder: TranscriptBuilder;
  private readonly root: Node;
  private section: Node;
  private readonly sectionStarts = new Map<Node, number>();
  /** Maps a parent node and a lower-case name to that name as first written in the parent. */
  private readonly canonicalNames = new Map<string, string>();

  /** A repeatable key in `arrayKeys` is an array even if it occurs once. */
  constructor(
    private readonly source: string,
    private readonly rules: DialectRules,
    private readonly arrayKeys: readonly string[],
    private readonly headers: SectionHeader[] | undefined,
  ) {
    this.builder = new TranscriptBuilder(source);
    this.root = this.section = this.builder.object(0, source.length);
  }

  parseDocument(): MappedTranscript {
    const { source, builder } = this;
    for (let offset = 0; offset < source.length; ) {
      const line = readLine(source, offset);
      if (!line.text || isCommentLine(line)) offset = line.nextLineStart;
      else offset = line.text[0] === '[' ? this.parseHeader(line) : this.parseEntry(line);
    }
    return builder.finish(builder.setValueEnd(this.root, source.length));
  }

  /** Returns the offset at which parsing continues. */
  private parseHeader(line: SourceLine): number {
    const { builder, rules } = this;
    const prefixMatch = rules.textAfterHeader && HEADER_PREFIX.exec(line.text);
    const match =
      rules.textAfterHeader === 'entry'
        ? prefixMatch
        : (SECTION_HEADER.exec(line.text) ?? prefixMatch);
    if (!match) throw createInvalidHeaderFault(line);
    const name = match[1].trim();
    const names = this.splitSectionName(name, line.start + 1 + match[1].indexOf(name));
    this.section = names.reduce((parent, { text, start, end }) => {
      const ignoresCase = rules.ignoresSectionCase && parent === this.root;
      return builder.objectAt(
        parent,
        ignoresCase ? this.getCanonicalName(0, text) : text,
        start,
        end,
      );
    }, this.root);
    const end = line.start + match[0].length;
    const sectionStart = this.sectionStarts.get(this.section) ?? line.start;
    this.sectionStarts.set(this.section, sectionStart);
    this.headers?.push({ start: line.start, end, sectionStart, nameRanges: names });
    builder.setValueRange(this.section, sectionStart, end);
    return rules.textAfterHeader === 'entry' ? end : line.nextLineStart;
  }

  /** Returns the section name and any subsection name. `start` is the offset of `name`. */
  private splitSectionName(name: string, start: number): Array<Range & { text: string }> {
    const end = start + name.length;
    const quotedMatch = this.rules.hasSubsections && SUBSECTION.exec(name);
    const match = quotedMatch || (this.rules.hasDottedSubsections && DOTTED_SUBSECTION.exec(name));
    if (!match) return [{ text: name, start, end }];
    const [, sectionName, subsectionName] = match;
    return [
      { text: sectionName, start, end: start + sectionName.length },
      quotedMatch
        ? {
            text: subsectionName.replace(/\\(.)/g, '$1'),
            start: end - subsectionName.length - 2,
            end,
          }
        : { text: subsectionName.toLowerCase(), start: end - subsectionName.length, end },
    ];
  }

  /** Returns the start of the line after the entry. */
  private parseEntry(line: SourceLine): number {
    const { builder, rules, source } = this;
    const { text } = rules.inlineComment ? stripComment(line, rules.inlineComment) : line;
    const isDirective = INCLUDE_DIRECTIVE.test(text);
    const operatorIndex = isDirective ? text.search(/\s/) : findOperatorIndex(text, line, rules);
    if (operatorIndex < 0) {
      const end = line.start + text.length;
      this.addEntry(text, line.start, builder.literal(null, end, end), end);
      return line.nextLineStart;
    }
    const scanValue = isDirective ? readLine : rules.scanValue;
    const value = scanValue(source, line.start + operatorIndex + 1, line.indent);
    const node = builder.string(value.text, value.start, value.end);
    this.addEntry(text.slice(0, operatorIndex).trimEnd(), line.start, node, value.end);
    return value.end <= line.breakOffset
      ? line.nextLineStart
      : readLine(source, value.end).nextLineStart;
  }

  private addEntry(rawKey: string, keyStart: number, value: Node, valueEnd: number): void {
    const { builder, rules, section } = this;
    const keyEnd = keyStart + rawKey.length;
    const hasBrackets = rules.hasBracketArrays && rawKey.endsWith('[]');
    const name = hasBrackets ? rawKey.slice(0, -2) : rawKey;
    const key = rules.ignoresKeyCase ? this.getCanonicalName(section, name) : name;
    const isRepeatable = rules.repeatableKey?.test(key);
    const previous = isRepeatable ? builder.findMember(section, key) : 0;
    const previousKind = previous ? builder.getKind(previous) : undefined;
    builder.setValueEnd(section, valueEnd);
    if (previousKind === 'scalar') builder.wrapInArray(previous);
    const isRepeated = previousKind === 'scalar' || previousKind === 'array';
    if (isRepeated || hasBrackets || (isRepeatable && this.arrayKeys.includes(key))) {
      const array = isRepeated ? previous : builder.arrayAt(section, key, keyStart, keyEnd);
      builder.push(
        builder.setValueEnd(array, valueEnd),
        builder.setKeyRange(value, keyStart, keyEnd),
      );
    } else {
      builder.set(section, key, value, keyStart, keyEnd);
    }
  }

  private getCanonicalName(parent: Node, name: string): string {
    const lookupKey = `${parent} ${name.toLowerCase()}`;
    const canonicalName = this.canonicalNames.get(lookupKey) ?? name;
    this.canonicalNames.set(lookupKey, canonicalName);
    return canonicalName;
  }
}

/** Returns -1 if `text`, which is `line` without its comment, has only a key. */
function findOperatorIndex(text: string, line: SourceLine, { operators }: DialectRules): number {
  let operatorIndex = -1;
  for (const operator of operators) {
    if (operatorIndex < 0) operatorIndex = text.search(operator);
  }
  if (operatorIndex > 0 || (operatorIndex < 0 && !/\s/.test(text))) return operatorIndex;
  throw new Fault({
    code: 'unexpected',
    message:
      operatorIndex === 0
        ? 'This value has no key'
        : 'This line is not a key, a section header or a comment',
    hint: 'Write key = value or [section]. Indent a line that continues a value; start a comment with ; or #.',
    offset: line.start,
  });
}

function createInvalidHeaderFault(line: SourceLine): Fault {
  const isUnterminated = !line.text.includes(']');
  return new Fault({
    code: isUnterminated ? 'unterminated' : 'unexpected',
    message: isUnterminated
      ? 'This section name has no closing ]'
      : 'Unexpected text after the section name',
    hint: 'A section is written [name], on a separate line.',
    offset: line.start + line.text.lastIndexOf(']') + 1,
  });
}
