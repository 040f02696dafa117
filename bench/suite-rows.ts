/** The types of a suite, and the conversion of a comparison to lines of its table. */
import {
  type Comparison,
  type Measurement,
  type PeerGroup,
  runComparison,
} from './compare-targets.ts';

export interface RowResult {
  /** The lines of the table, each with one cell per column. */
  lines: string[][];
  /** Each one makes the exit status 1. A missed ratio is not an error. */
  errors?: string[];
}

export interface Row {
  /** Matched by `--row`. */
  name: string;
  /** Generates the inputs and measures the row. An exception fails only this row. */
  run(): Promise<RowResult>;
}

export interface Suite {
  /** The minimum width of each column, by heading. */
  columns: Record<string, number>;
  rows: Row[];
}

export const FAILED = 'failed';

export function formatDuration(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

function formatMeasurement({ ms, megabytes, hasTimedOut, error }: Measurement): string {
  if (error) return FAILED;
  if (hasTimedOut) return `>${formatDuration(ms)}`;
  return `${formatDuration(ms)}, ${megabytes.toFixed(0)} MB`;
}

/** Rounds up if `isBaseline`, and otherwise down, so that a ratio that misses its threshold never appears to meet it. */
function formatRatio(ratio: number, isBaseline: boolean): string {
  return `${((isBaseline ? Math.ceil : Math.floor)(ratio * 100) / 100).toFixed(2)}x`;
}

/** Returns the cells of the columns from Peer to Result. */
function formatPeerCells(
  subject: Measurement,
  { name, required, goal, isBaseline = false }: PeerGroup,
  peer: Measurement | undefined,
): string[] {
  const thresholds = [required, goal].map((limit) =>
    limit ? `${isBaseline ? '≤' : ''}${limit}x` : '',
  );
  if (subject.error) return [name, '', '', ...thresholds, FAILED];
  if (!peer) return [name, '', '', ...thresholds, required ? 'no peer' : ''];
  const { name: tool, formulation } = peer.target;
  const peerCells = [formulation ? `${tool} (${formulation})` : tool, formatMeasurement(peer)];
  if (peer.error) return [...peerCells, '', ...thresholds, FAILED];
  const ratio = isBaseline ? subject.ms / peer.ms : peer.ms / subject.ms;
  const meetsLimit = (limit?: number): boolean =>
    limit !== undefined && (isBaseline ? ratio <= limit : ratio >= limit);
  const conditionsByOutcome = {
    'goal met': meetsLimit(goal),
    met: meetsLimit(required),
    MISSED: required !== undefined,
    slower: !isBaseline && ratio < 1,
  };
  const outcome = Object.entries(conditionsByOutcome).find(([, applies]) => applies)?.[0] ?? '';
  const ratioCell = `${peer.hasTimedOut ? '>' : ''}${formatRatio(ratio, isBaseline)}`;
  return [...peerCells, ratioCell, ...thresholds, outcome];
}

function formatMemoryCells({ error, megabytes }: Measurement, maxMegabytes: number): string[] {
  const outcome = megabytes < maxMegabytes ? 'met' : 'MISSED';
  return ['', '', '', `<${maxMegabytes} MB`, '', error ? FAILED : outcome];
}

async function measureRow(name: string, comparison: Comparison): Promise<RowResult> {
  const { peerGroups, maxMegabytes } = comparison;
  const { subjects, peers } = await runComparison(comparison);
  const lines = subjects.flatMap((subject) => {
    const label = subjects.length > 1 ? `${name}, ${subject.target.name}` : name;
    return [
      ...peerGroups.map((group, index) => formatPeerCells(subject, group, peers[index])),
      ...(maxMegabytes ? [formatMemoryCells(subject, maxMegabytes)] : []),
    ].map((cells) => [label, formatMeasurement(subject), ...cells]);
  });
  const errors = [...subjects, ...peers].flatMap((measurement) =>
    measurement?.error ? `${measurement.target.name}: ${measurement.error}` : [],
  );
  return { lines, errors };
}

/** A row's name, and a function that generates its inputs and returns its comparison. */
export type ComparisonRow = [name: string, createComparison: () => Comparison];

export function createComparisonSuite(rows: ComparisonRow[]): Suite {
  return {
    columns: {
      Job: Math.max(...rows.map(([name]) => name.length)) + ', library'.length,
      bifocal: 15,
      Peer: 32,
      'Peer time': 16,
      Ratio: 7,
      Required: 8,
      Goal: 5,
      Result: 8,
    },
    rows: rows.map(([name, createComparison]) => ({
      name,
      run: async () => measureRow(name, createComparison()),
    })),
  };
}
