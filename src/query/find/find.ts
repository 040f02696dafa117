import type { Fault } from '../../errors.ts';
import type { MultiSourceOptions } from '../../source/map-sources.ts';
import type { ResultMetadata, SkippedLines, Source } from '../../source/source.ts';
import type { PageInfo, PageOptions } from '../page.ts';
import { resolveNodes, type Target } from '../resolve-target.ts';
import { runQuery } from '../run-query.ts';
import { type Match, MatchCollector } from './match-collector.ts';
import type { MatchOptions } from './node-matcher.ts';

const MAX_LISTED_FILE_COUNT = 10;

export interface FindOptions extends Target, MatchOptions, PageOptions {}

interface MatchPage extends PageInfo {
  path: string;
  pattern: string;
  matches: Match[];
}

export type FindResult = ResultMetadata & MatchPage;

export interface FindInFilesResult<ErrorType = Fault> extends MatchPage {
  /** The number of files searched. `unread` is the number that could not be read. */
  searched: number;
  unread: number;
  /** False if a file or a line was skipped, so that `matches` may be incomplete. */
  complete: boolean;
  /** The errors of the first 10 unread files. */
  errors: ErrorType[];
  /** The first 10 files in which `skipInvalid` skipped lines. */
  skippedIn?: Array<{ file: string } & SkippedLines>;
}

/** Returns the nodes at and under the target that match `pattern`, in source order. */
export async function findMatches(
  source: Source,
  pattern: string,
  options: FindOptions = {},
): Promise<FindResult> {
  const collector = new MatchCollector(pattern, options);
  const { path } = await runQuery(source, async () => {
    const selection = await resolveNodes(source, options);
    collector.page.header = { ...source.metadata, path: selection.path, pattern };
    await collector.searchSelection(source, selection);
    return selection;
  });
  const { page, matchCount } = collector;
  return { ...source.metadata, path, pattern, matches: page.items, ...page.getInfo(matchCount) };
}

/**
 * Like `findMatches`, for the files and directories in `names`. A file without the target has no
 * matches; if no file has the target, throws the first `not_found` error.
 */
export async function findInFiles(
  names: readonly string[],
  pattern: string,
  options: FindOptions = {},
  openOptions: MultiSourceOptions = {},
): Promise<FindInFilesResult> {
  const { mapSources } = await import('../../source/map-sources.ts');
  const collector = new MatchCollector(pattern, options);
  const { page } = collector;
  const header = { path: options.path ?? '.', pattern };
  page.header = header;
  const searchFile = async (source: Source): Promise<ResultMetadata> => {
    await collector.searchSelection(source, await resolveNodes(source, options), {
      file: source.file,
    });
    return source.metadata;
  };
  const errors: Fault[] = [];
  const notFoundErrors: Fault[] = [];
  const skippedIn: FindInFilesResult['skippedIn'] = [];
  let searchedCount = 0;
  let unreadCount = 0;
  for await (const outcome of mapSources(names, openOptions, searchFile)) {
    // `mapSources` attributes it to the current file, but it concerns the whole listing.
    if (page.memoryFault) throw page.memoryFault;
    if ('result' in outcome) {
      const { file, skipped } = outcome.result;
      if (skipped?.count && skippedIn.length < MAX_LISTED_FILE_COUNT)
        skippedIn.push({ file, ...skipped });
      searchedCount++;
    } else if (outcome.fault.kind === 'not_found') notFoundErrors.push(outcome.fault);
    else if (unreadCount++ < MAX_LISTED_FILE_COUNT) errors.push(outcome.fault);
  }
  if (searchedCount + unreadCount === 0 && notFoundErrors.length > 0) throw notFoundErrors[0];
  return {
    ...header,
    searched: searchedCount + notFoundErrors.length,
    unread: unreadCount,
    complete: unreadCount + skippedIn.length === 0,
    errors,
    ...(skippedIn.length > 0 && { skippedIn }),
    matches: page.items,
    ...page.getInfo(collector.matchCount),
  };
}
