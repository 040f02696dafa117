import type { Cursor } from '../../engine/cursor/cursor.ts';
import { getStringPrefix } from '../../engine/cursor/string-content.ts';
import { Fault } from '../../errors.ts';
import type { Source } from '../../source/source.ts';
import { DuplicateKeyTracker } from '../duplicate-key-tracker.ts';
import { createEntry, type Entry, MAX_STRING_LENGTH } from '../entry.ts';
import { forEachOutermostMatch } from '../match-lists.ts';
import { advanceToOffset, partitionByOffset } from '../offset-ranges.ts';
import { Page, type PageOptions } from '../page.ts';
import type { Selection } from '../selection.ts';
import { LiteralPrefilter, type RequiredLiterals } from './literal-prefilter.ts';
import { type MatchOptions, NodeMatcher } from './node-matcher.ts';
import { type FindJobInput, findJob, searchSpan } from './search-span.ts';

/** Searching a smaller input takes less time than extracting the literals of a pattern. */
const MIN_BYTES_FOR_PREFILTER = 256 * 1024;
const EXCERPT_CONTEXT_LENGTH = 60;
/** A longer string is not decoded a second time for its excerpt. */
const MAX_EXCERPTED_LENGTH = 1 << 24;

export interface Match extends Entry {
  /** Present if several files are searched. */
  file?: string;
  /** The text around the first match in a string, if the truncated `value` does not contain it. */
  excerpt?: string;
}

/** The state of a search in one source. */
interface SearchContext {
  source: Source;
  prefilter: LiteralPrefilter | undefined;
  duplicateKeyTracker: DuplicateKeyTracker;
  extraFields: Pick<Match, 'file'>;
}

/** Counts the matches of one pattern across nodes and files, and collects one page of them. */
export class MatchCollector {
  readonly page: Page<Match>;
  matchCount = 0;
  private readonly matcher: NodeMatcher;
  private readonly options: MatchOptions;
  private literals: Promise<RequiredLiterals | undefined> | undefined;

  constructor(
    readonly pattern: string,
    options: MatchOptions & PageOptions,
  ) {
    const { fixed, ignoreCase, caseSensitive, keys, values } = options;
    this.options = { fixed, ignoreCase, caseSensitive, keys, values };
    this.matcher = new NodeMatcher(pattern, this.options);
    this.page = new Page(options);
  }

  /** Searches each node of `selection` and its descendants. Adds `extraFields` to every match. */
  async searchSelection(
    source: Source,
    selection: Selection,
    extraFields: Pick<Match, 'file'> = {},
  ): Promise<void> {
    const { source: byteSource, index } = source.reader.tree;
    if (index.size >= MIN_BYTES_FOR_PREFILTER) {
      this.literals ??= import('./literal-extraction.ts').then(({ extractRequiredLiterals }) =>
        extractRequiredLiterals(this.matcher.regex),
      );
    }
    const literals = await this.literals;
    const context: SearchContext = {
      source,
      extraFields,
      prefilter: literals && new LiteralPrefilter(byteSource, literals),
      duplicateKeyTracker: new DuplicateKeyTracker(),
    };
    const searchMatch = (node: Cursor): Promise<void> => this.searchNode(context, node);
    await forEachOutermostMatch(source, selection, searchMatch).catch(rethrowStackOverflow);
  }

  private async searchNode(context: SearchContext, cursor: Cursor): Promise<void> {
    const { pattern, options, matcher } = this;
    if (matcher.testNode(cursor) && this.page.acceptsIndex(this.matchCount++))
      this.addEntry(context, cursor);
    if (this.page.hasFullBatch) await this.page.flush();
    if (!cursor.isContainer) return;
    const spans = partitionByOffset(cursor);
    if (spans.length === 1) {
      const matchOffsets = searchSpan(cursor, spans[0], matcher, context.prefilter);
      if (matchOffsets.length > 0) await this.addMatches(context, cursor, matchOffsets);
      return;
    }
    const jobInput: FindJobInput = {
      pattern,
      options,
      literals: await this.literals,
      indexPath: cursor.getIndexPath(),
    };
    for await (const matchOffsets of context.source.runJob('Searching', findJob, jobInput, spans)) {
      await this.addMatches(context, cursor, matchOffsets);
    }
  }

  private async addMatches(
    context: SearchContext,
    cursor: Cursor,
    matchOffsets: ArrayLike<number>,
  ): Promise<void> {
    const { page } = this;
    const baseDepth = cursor.depth;
    for (
      let index = Math.max(0, page.offset - this.matchCount);
      index < matchOffsets.length && !page.isFull;
      index++
    ) {
      advanceToOffset(cursor, baseDepth, matchOffsets[index]);
      this.addEntry(context, cursor);
      if (page.hasFullBatch) await page.flush();
    }
    cursor.gotoDepth(baseDepth);
    this.matchCount += matchOffsets.length;
  }

  private addEntry(
    { source, extraFields, duplicateKeyTracker }: SearchContext,
    cursor: Cursor,
  ): void {
    const shadowed = duplicateKeyTracker.isShadowed(cursor);
    const entry = createEntry(cursor, source.reader.positions);
    const excerpt =
      entry.truncated && !this.options.keys && createExcerpt(cursor, entry, this.matcher.regex);
    this.page.add({
      ...extraFields,
      ...entry,
      ...(shadowed && { shadowed }),
      ...(excerpt && { excerpt }),
    });
  }
}

function createExcerpt(
  cursor: Cursor,
  { value, length = 0 }: Entry,
  regex: RegExp,
): string | undefined {
  if (length > MAX_EXCERPTED_LENGTH) return undefined;
  const text = getStringPrefix(cursor, length);
  const match = regex.exec(text);
  if (
    !match ||
    match.index + Math.min(match[0].length, EXCERPT_CONTEXT_LENGTH) <= String(value).length
  )
    return undefined;
  const start = match.index - EXCERPT_CONTEXT_LENGTH;
  // A slice can split a surrogate pair.
  return text.slice(start, start + MAX_STRING_LENGTH).replace(/^\p{Cs}|\p{Cs}$/gu, '');
}

function rethrowStackOverflow(error: unknown): never {
  if (!(error instanceof RangeError && /call stack/.test(error.message))) throw error;
  throw new Fault({
    kind: 'too_large',
    code: 'pattern_too_deep',
    message:
      'The pattern repeats a group, and exceeded the stack limit on a long string. Repeat a character class instead: [ab]*, not (a|b)*.',
  });
}
