/** The viewer's latencies, compared with those of fx. Each cell is the median over several sessions. */
import { execFileSync } from 'node:child_process';
import { getMedian } from './compare-targets.ts';
import { formatSize, GB, getInput, MB } from './input-files.ts';
import { warmMemory } from './measure-target.ts';
import {
  GO_TO_END_TIMEOUT_MS,
  measureResult,
  measureViewer,
  type ResultMetrics,
  type ResultScenario,
  type ViewerMetrics,
} from './measure-viewer.ts';
import { isInstalled } from './peer-targets.ts';
import { FLAT_COLUMNS, getEmailSuffix } from './random-records.ts';
import { BIFOCAL_ARGV, env, runOptions } from './run-context.ts';
import { formatDuration, type Row, type RowResult, type Suite } from './suite-rows.ts';

const SESSION_COUNT = Number(runOptions.rounds ?? (runOptions.trial ? 1 : 3));

type Metrics = Partial<ViewerMetrics & ResultMetrics>;

const METRIC_HEADINGS: Record<keyof Metrics, string> = {
  firstScreenMs: 'First screen',
  medianKeyMs: 'Median key',
  maxKeyMs: 'Slowest key',
  goToEndMs: 'Go to end',
  searchMs: 'Search',
  maxLatencyMs: 'Key while busy',
  firstRowsMs: 'First rows',
  totalMs: 'All rows',
  megabytes: 'Memory',
};

const LIMITS: Metrics = {
  firstScreenMs: 200,
  medianKeyMs: 16,
  maxKeyMs: 16,
  megabytes: 200,
};

const RESULT_LIMITS: Metrics = { ...LIMITS, megabytes: 300 };

/** The tasks that are measured on JSON Lines. A sort has no rows before it has read all records. */
const RESULT_TASKS: Record<
  string,
  Pick<ResultScenario, 'setupKeys' | 'keys'> & { limits: Metrics }
> = {
  filter: {
    setupKeys: 'f',
    keys: '.status >= 500\r',
    limits: { ...RESULT_LIMITS, firstRowsMs: 200 },
  },
  sort: { setupKeys: 't', keys: 'S', limits: RESULT_LIMITS },
};

const VIEWER_ARGV = [...BIFOCAL_ARGV, 'view', '--no-cache'];

async function repeatSessions<Session extends Metrics>(
  file: string,
  measure: () => Promise<Session>,
): Promise<Session[]> {
  execFileSync('cat', [file], { stdio: 'ignore' });
  const sessions: Session[] = [];
  while (sessions.length < SESSION_COUNT) {
    warmMemory(sessions.at(-1)?.megabytes ?? 0);
    sessions.push(await measure());
  }
  return sessions;
}

function formatCells(sessions: Metrics[], limits: Metrics): string[] {
  return (Object.keys(METRIC_HEADINGS) as Array<keyof Metrics>).map((metric) => {
    if (!(metric in sessions[0])) return '';
    const median = getMedian(sessions.map((session) => session[metric] ?? Infinity));
    if (median === Infinity) return 'timed out';
    const cell = metric === 'megabytes' ? `${median.toFixed(0)} MB` : formatDuration(median);
    return median > (limits[metric] ?? Infinity) ? `${cell} MISSED` : cell;
  });
}

async function measureSessions(viewer: string, format: string, size: number): Promise<string[]> {
  const { file } = getInput(format, size);
  const isFx = viewer === 'fx';
  const scenario = {
    firstScreenText: FLAT_COLUMNS[0],
    // Larger inputs repeat the first 100 MB, so this text also ends each repetition.
    lastRecordText: getEmailSuffix(getInput(format, 100 * MB).lastIndex),
    foldKeys: isFx ? 'Ee' : 'CE',
    env,
  };
  const command = isFx ? ['fx'] : VIEWER_ARGV;
  const sessions = await repeatSessions(file, () => measureViewer(command, file, scenario));
  if (!isFx && sessions.some(({ goToEndMs }) => goToEndMs === undefined))
    throw new Error(`G did not show the last record within ${GO_TO_END_TIMEOUT_MS} ms.`);
  return formatCells(sessions, isFx ? {} : LIMITS);
}

function createRow(viewer: string, format: string, size: number): Row {
  const name = `${viewer}/${format}/${formatSize(size)}`;
  const run = async (): Promise<RowResult> => ({
    lines: [[name, ...(await measureSessions(viewer, format, size))]],
  });
  return { name, run };
}

function createResultRow(task: string): Row {
  const name = `${task}/jsonl/${formatSize(GB)}`;
  const { limits, ...keys } = RESULT_TASKS[task];
  const run = async (): Promise<RowResult> => {
    const { file } = getInput('jsonl', GB);
    const scenario = { ...keys, firstScreenText: FLAT_COLUMNS[0], env };
    const sessions = await repeatSessions(file, () => measureResult(VIEWER_ARGV, file, scenario));
    return { lines: [[name, ...formatCells(sessions, limits)]] };
  };
  return { name, run };
}

export const VIEWER_SUITE: Suite = {
  columns: {
    Input: 19,
    ...Object.fromEntries(Object.values(METRIC_HEADINGS).map((heading) => [heading, 14])),
  },
  rows: ['json', 'jsonl']
    .flatMap((format) => [
      createRow('bifocal', format, GB),
      createRow('bifocal', format, 100 * MB),
      ...(isInstalled('fx') ? [createRow('fx', format, 100 * MB)] : []),
    ])
    .concat(Object.keys(RESULT_TASKS).map(createResultRow)),
};
