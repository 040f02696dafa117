import { findPartitionPoint } from '../../engine/binary-search.ts';
import type { Diagnostic } from '../../errors.ts';
import { VALUE_END, VALUE_START } from '../shared/transcript/node-table.ts';
import type {
  MappedTranscript,
  Node,
  TranscriptBuilder,
} from '../shared/transcript/transcript-builder.ts';
import { resolveScalar, type YamlVersion } from './core-schema.ts';
import { type SyntaxToken, SyntaxTokenTable } from './syntax-token-table.ts';

// The user flags of a scalar.
/** A core tag such as `!!int` gives its type. */
export const HAS_TAG = 1;
/** Its value depends on the YAML version, which is not stated. */
export const AMBIGUOUS_INTEGER = 2;
export const HAS_STRING_TAG = 4;
// The user flags of a mapping whose style does not follow from its first character.
export const IS_BLOCK_MAPPING = 8;
/** A pair without braces in a flow sequence. */
export const IS_SINGLE_PAIR = 16;

const TIMESTAMP =
  /^\d{4}-(?:\d\d-\d\d|\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$/;

export interface YamlDocument {
  root: Node;
  /** The range of the document's text, with its directives, markers and comments. */
  start: number;
  end: number;
  /** The end of the `---` marker, or `start` if there is none. */
  contentStart: number;
  /** The version in the `%YAML` directive that applies to the document. */
  version: YamlVersion | undefined;
}

/** A transcript of a YAML file, or of a file that may have YAML front matter. */
export interface YamlTranscript extends MappedTranscript {
  yaml?: YamlStream | undefined;
}

/** The parser metadata of a YAML text that its tree does not contain. */
export class YamlStream {
  /** The only document's node, or an array of the documents' nodes. */
  root: Node = 0;
  readonly documents: YamlDocument[] = [];
  readonly tokens = new SyntaxTokenTable();
  /** The verbatim form of each tag that depends on a `%TAG` directive. */
  readonly resolvedTags = new Map<Node, string>();
  /** The values of the `<<` keys of each mapping, which are not among its children. */
  readonly mergeValues = new Map<Node, Node[]>();
  hasAmbiguousInteger = false;
  violation: Diagnostic | undefined = undefined;

  /** The text is from `start` to `end` in the builder's source. `requestedVersion` overrides the `%YAML` directives. */
  constructor(
    readonly builder: TranscriptBuilder,
    readonly start: number,
    readonly end: number,
    readonly requestedVersion: YamlVersion | undefined,
  ) {}

  getLiteral(node: Node): string {
    const { nodes, source } = this.builder;
    return source.slice(nodes.cells[node + VALUE_START], nodes.cells[node + VALUE_END]);
  }

  findDocument(node: Node): YamlDocument | undefined {
    const { documents } = this;
    const offset = this.builder.nodes.cells[node + VALUE_START];
    const index = findPartitionPoint(
      0,
      documents.length,
      (index) => documents[index].contentStart <= offset,
    );
    return documents[index - 1];
  }

  /** Returns the token of the block scalar that is `node` or its last descendant. */
  findFinalBlockScalar(node: Node): SyntaxToken | undefined {
    const { tokens } = this;
    const { cells } = this.builder.nodes;
    const end = cells[node + VALUE_END];
    const index = tokens.findIndex(end) - 1;
    const token = index < 0 ? undefined : tokens.getToken(index);
    const isFinal =
      token &&
      '|>'.includes(this.builder.source[token.start]) &&
      token.start >= cells[node + VALUE_START] &&
      cells[token.node + VALUE_END] === end;
    return isFinal ? token : undefined;
  }

  /** Whether the trailing blank lines of `blockScalar` are part of its value. */
  hasKeepIndicator({ start }: SyntaxToken): boolean {
    return /^.\d?\+/.test(this.builder.source.slice(start, start + 3));
  }

  /** `node` must not be an alias. */
  isBlockCollection(node: Node): boolean {
    const { builder } = this;
    const { cells } = builder.nodes;
    const flags = builder.getUserFlags(node);
    const start = cells[node + VALUE_START];
    if (builder.getKind(node) === 'scalar' || flags & IS_SINGLE_PAIR) return false;
    if (flags & IS_BLOCK_MAPPING) return true;
    return start < cells[node + VALUE_END] && !'[{'.includes(builder.source[start]);
  }

  /** Returns the custom tag of `node`, in a form that needs no directive. */
  private getCustomTag(node: Node): string | undefined {
    const tag = this.builder.nodes.tags.get(node);
    return tag && (this.resolvedTags.get(node) ?? tag);
  }

  /** Implements `PositionMap.getAnnotation` for a node that is not an alias. */
  getAnnotation(node: Node): string | undefined {
    if (node === this.root && this.documents.length > 1) return 'separate documents';
    const tag = this.getCustomTag(node)
      ?.replace(/^!<tag:yaml\.org,2002:(.*)>$/, '!!$1')
      .replace(/^!<(!.*)>$/, '$1');
    const scalarAnnotation =
      this.builder.getKind(node) === 'scalar' ? this.describeScalar(node) : undefined;
    return tag && scalarAnnotation ? `${tag} ${scalarAnnotation}` : (tag ?? scalarAnnotation);
  }

  /** Describes a scalar whose meaning is not determined by its JSON value. */
  private describeScalar(node: Node): string | undefined {
    const literal = this.getLiteral(node);
    const flags = this.builder.getUserFlags(node);
    if (flags & HAS_STRING_TAG || /^["'|>]/.test(literal)) return undefined;
    const [legacy, current] = [resolveScalar(literal, '1.1'), resolveScalar(literal, '1.2')];
    const isTagged = (flags & HAS_TAG) !== 0;
    // JSON has only strings for infinities and NaN.
    if (current?.json.startsWith('"')) return '!!float';
    if (isTagged && !(legacy && current)) return undefined;
    const isTimestamp = this.requestedVersion !== '1.2' && TIMESTAMP.test(literal);
    if (isTimestamp) return 'a timestamp in YAML 1.1';
    if (this.requestedVersion || legacy?.json === current?.json) return undefined;
    return `${legacy?.json ?? 'a string'} in YAML 1.1, ${current?.json ?? 'a string'} in YAML 1.2`;
  }

  /** Serializes the tree of `root`, which is this stream's root or contains it. */
  createTranscript(root: Node): YamlTranscript {
    const transcript = this.builder.finish(root);
    const { positions } = transcript;
    const { nodes } = this.builder;

    const getAnnotation = (nodeStartOffset: number): string | undefined => {
      const node = nodes.resolveAlias(positions.getNode(nodeStartOffset));
      const offset = nodes.cells[node + VALUE_START];
      return offset >= this.start && offset <= this.end ? this.getAnnotation(node) : undefined;
    };
    return {
      ...transcript,
      positions: Object.assign(positions, { getAnnotation }),
      violation: this.violation,
      yaml: this,
    };
  }
}
