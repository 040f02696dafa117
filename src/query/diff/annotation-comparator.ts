/** Compares what nodes mean beyond their JSON values: tags, expansions and sibling order. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { PositionMap } from '../../engine/index/positions.ts';
import { isInMemoryReader } from '../../formats/shared/in-memory-reader.ts';
import type { Source } from '../../source/source.ts';
import { findCommonSubsequence } from './sequence-alignment.ts';

const MAX_EXCERPT_LENGTH = 200;
const EXCERPT_CONTEXT_LENGTH = 60;

type AnnotationPair = [a: string | undefined, b: string | undefined];

function canHaveAnnotations({ format, reader }: Source): boolean {
  if (reader.positions.getAnnotation || format.name === 'plist') return true;
  return (
    format.name === 'yaml' && isInMemoryReader(reader) && /(?:^|[\s[{,])!\S/.test(reader.source)
  );
}

/** Expands an XML annotation such as `key, " ", item*3` to one name or quoted space per child. */
function parseChildList(annotation: string): string[] {
  return annotation.split(', ').flatMap((run) => {
    const [name, count = 1] = run.split('*');
    return new Array<string>(Number(count)).fill(name);
  });
}

/**
 * Returns true if two XML child lists differ only by added or removed elements, which are reported
 * as changes of their own. An undefined list has at most one distinct name.
 */
function differsOnlyByElementChanges([a, b]: AnnotationPair): boolean {
  if (a === undefined || b === undefined) return !(a ?? b)?.includes('"');
  const counts = new Map<string, { token: number; countsBySide: number[] }>();
  const [tokensA, tokensB] = [a, b].map((annotation, side) =>
    parseChildList(annotation).map((name) => {
      const entry = counts.get(name) ?? { token: counts.size, countsBySide: [0, 0] };
      counts.set(name, entry);
      entry.countsBySide[side]++;
      return entry.token;
    }),
  );
  let commonCount = 0;
  let hasElementChange = false;
  for (const [name, { countsBySide }] of counts) {
    commonCount += Math.min(...countsBySide);
    hasElementChange ||= name[0] !== '"' && countsBySide[0] !== countsBySide[1];
  }
  return hasElementChange && findCommonSubsequence(tokensA, tokensB).a.length === commonCount;
}

/** Truncates long annotations to the text around their first difference. */
function createExcerpts([a, b]: AnnotationPair): AnnotationPair {
  let offset = 0;
  while (a && b && offset < a.length && a[offset] === b[offset]) offset++;
  const start = Math.max(0, offset - EXCERPT_CONTEXT_LENGTH);
  const end = start + MAX_EXCERPT_LENGTH;
  const truncateAnnotation = (text: string | undefined): string | undefined =>
    text === undefined || text.length <= MAX_EXCERPT_LENGTH
      ? text
      : (start > 0 ? '…' : '') + text.slice(start, end) + (end < text.length ? '…' : '');
  return [truncateAnnotation(a), truncateAnnotation(b)];
}

export class AnnotationComparator {
  /** The last difference that `areSubtreesIdentical` found, so that no descendant searches again. */
  private lastDifference = { offset: -1, shift: 0 };

  private constructor(
    private readonly positionsA: PositionMap,
    private readonly positionsB: PositionMap,
    private readonly isXml: boolean,
  ) {}

  /** Returns undefined if the formats differ, or if neither source can have an annotation. */
  static create(a: Source, b: Source): AnnotationComparator | undefined {
    if (a.format.name !== b.format.name || ![a, b].some(canHaveAnnotations)) return undefined;
    const isXml = a.format.name === 'xml';
    return new AnnotationComparator(a.reader.positions, b.reader.positions, isXml);
  }

  /** Compares two nodes of the same type, without their descendants. */
  areEqual(a: Cursor, b: Cursor): boolean {
    if (!this.haveEqualTags(a, b)) return false;
    const annotations = this.getAnnotations(a, b);
    return (
      annotations[0] === annotations[1] ||
      (this.isXml && a.kind === 'object' && differsOnlyByElementChanges(annotations))
    );
  }

  /** Compares two nodes whose JSON is identical, and their descendants. Restores the cursors. */
  areSubtreesIdentical(a: Cursor, b: Cursor): boolean {
    const shift = b.start - a.start;
    const { lastDifference } = this;
    const containsLastDifference = lastDifference.offset > a.start && lastDifference.offset < a.end;
    if (containsLastDifference && lastDifference.shift === shift) return false;
    const [depthA, depthB] = [a.depth, b.depth];
    let isIdentical: boolean;
    do {
      const [annotationA, annotationB] = this.getAnnotations(a, b);
      isIdentical = annotationA === annotationB && this.haveEqualTags(a, b);
      if (!isIdentical) this.lastDifference = { offset: a.start, shift };
    } while (isIdentical && a.gotoNextNode(depthA) && b.gotoNextNode(depthB));
    a.gotoDepth(depthA);
    b.gotoDepth(depthB);
    return isIdentical;
  }

  /** Returns the annotations of two nodes, of bounded length, or none if they are equal. */
  describeDifference(a: Cursor, b: Cursor): Partial<AnnotationPair> {
    const annotations = this.getAnnotations(a, b);
    return annotations[0] === annotations[1] ? [] : createExcerpts(annotations);
  }

  private haveEqualTags(a: Cursor, b: Cursor): boolean {
    return (
      this.positionsA.getTag?.(a.nodeStartOffset) === this.positionsB.getTag?.(b.nodeStartOffset)
    );
  }

  private getAnnotations(a: Cursor, b: Cursor): AnnotationPair {
    return [
      this.positionsA.getAnnotation?.(a.nodeStartOffset),
      this.positionsB.getAnnotation?.(b.nodeStartOffset),
    ];
  }
}
