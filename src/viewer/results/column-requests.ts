/** Builds the programs that sort a table by a column, or describe the column's values. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatPath } from '../../engine/cursor/path.ts';
import { OBJECT } from '../../engine/kernels/tape.ts';
import { stringifyNode } from '../../engine/printer/printer.ts';
import type { ResultRequest } from '../model/result-request.ts';
import type { Column, TablePane } from '../model/viewer-state.ts';
import type { ProgramCall } from '../subprocess/task-protocol.ts';
import { createRecordsCall, joinStages } from './filter-request.ts';

const BIN_COUNT = 10;

/** Converts an array of a column's values into rows of statistics, then the bins of a histogram. */
const SUMMARY_PROGRAM = [
  'length as $total | map(numbers) | min as $min | max as $max',
  `| ((($max // 0) - ($min // 0)) / ${BIN_COUNT}) as $width`,
  '| ({numbers: length, "other values": ($total - length), $min, $max, mean: mean, median: median,',
  'sum: add} | to_entries[] | {statistic: .key, value}),',
  `(select($width > 0) | reduce .[] as $number ([range(${BIN_COUNT}) | 0];`,
  `.[[(($number - $min) / $width | floor), ${BIN_COUNT - 1}] | min] += 1)`,
  '| pow(10; [0, 2 - ($width | log10 | floor)] | max) as $scale | to_entries[]',
  '| [$min + (.key, .key + 1) * $width | . * $scale | round / $scale] as [$from, $to]',
  '| {statistic: "\\($from) to \\($to)", count: .value})',
].join(' ');

/** Returns the expression for the value of `column`, which is null in a record that lacks it. */
function formatValuePath({ document, table }: TablePane, { path }: Column): string {
  document.cursor.seek(table.container.indexPath);
  const isWrapped = document.cursor.type === OBJECT && typeof path[0] !== 'string';
  const valuePath = formatPath(isWrapped ? ['value', ...path] : path);
  // The planner decodes only the column of a plain path.
  return document.isSpreadsheet ? valuePath : `try ${valuePath} catch null`;
}

/** Returns the call that applies `program` to the array of the table's records. */
function createArrayCall(pane: TablePane, program: string): ProgramCall {
  const recordsCall = createRecordsCall(pane);
  if (recordsCall.program === '') return { program, slurp: true };
  const { program: records } = recordsCall;
  const array = records.endsWith('[]') ? records.slice(0, -2) : `[${records}]`;
  return { ...recordsCall, program: joinStages(array === '.' ? '' : array, program) };
}

export function createSortRequest(
  pane: TablePane,
  column: Column,
  isDescending: boolean,
): ResultRequest {
  const valuePath = formatValuePath(pane, column);
  const recordsCall = createRecordsCall(pane);
  return {
    type: 'sort',
    title: `sorted by ${column.title}`,
    call: createArrayCall(pane, `sort_by(${valuePath})${isDescending ? ' | reverse' : ''}[]`),
    keyedCall: { ...recordsCall, program: joinStages(recordsCall.program, `[${valuePath}, .]`) },
    containerIndexPath: pane.table.container.indexPath,
    columnId: column.id,
    isDescending,
  };
}

export function createFrequenciesRequest(pane: TablePane, column: Column): ResultRequest {
  const valuePath = formatValuePath(pane, column);
  return {
    type: 'frequencies',
    title: `values of ${column.title}`,
    call: createArrayCall(pane, `count_by(${valuePath})[]`),
    recordsCall: createRecordsCall(pane),
    valuePath,
    columnPath: formatPath(column.path),
  };
}

export function createSummaryRequest(pane: TablePane, column: Column): ResultRequest {
  // The addition converts a number to a double, which takes less memory than its literal.
  const values = `map((${formatValuePath(pane, column)}) | (numbers | . + 0) // null)`;
  const call = createArrayCall(pane, joinStages(values, SUMMARY_PROGRAM));
  return { type: 'summary', title: `summary of ${column.title}`, call };
}

/** Returns the filter for the records whose column has the value at `cursor`. */
export function createValueRequest(
  { recordsCall, valuePath, columnPath }: Extract<ResultRequest, { type: 'frequencies' }>,
  cursor: Cursor,
): ResultRequest {
  const comparison = ` == ${stringifyNode(cursor)}`;
  const operand = valuePath === columnPath ? valuePath : `(${valuePath})`;
  const title = columnPath + comparison;
  const call = {
    ...recordsCall,
    program: joinStages(recordsCall.program, `select(${operand}${comparison})`),
  };
  return { type: 'filter', title, call, isList: true };
}
