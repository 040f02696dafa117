/** Goes from a node of a result to the node of the input that it came from. */
import { followSteps, parsePath } from '../../engine/cursor/parse-path.ts';
import { InvalidLine } from '../../engine/index/sparse-index.ts';
import { resolveSingleNode } from '../../query/resolve-target.ts';
import { followPath, getLocation, type NodeLocation } from '../model/node-location.ts';
import type { ViewerDocument } from '../model/viewer-document.ts';
import type { Pane } from '../model/viewer-state.ts';
import type { ResultRunner } from '../results/result-runner.ts';
import { writeSourceBytes } from '../results/task-input.ts';
import type { SourceAddress } from '../subprocess/task-protocol.ts';
import { createUsageError, type EffectJob } from './effect-job.ts';

type ResultVersion = NonNullable<ResultRunner['displayedVersion']>;

/** Converts the index of a record in a task, which skips invalid lines, to its index in the view. */
function toViewerIndex(document: ViewerDocument, taskIndex: number): number {
  const { cursor, loadedSource } = document;
  const { invalidLines } = loadedSource.reader.tree.index;
  if (loadedSource.settings.invalid !== 'keep') return taskIndex;
  let index = taskIndex;
  while (invalidLines.length > 0 && cursor.seek([index])) {
    const invalidCount = invalidLines.findLastAtMost(InvalidLine.START, cursor.nodeStartOffset) + 1;
    if (index === taskIndex + invalidCount) break;
    index = taskIndex + invalidCount;
  }
  return index;
}

/** Runs the program again until it emits the result that contains `location`. */
async function findAddress(
  job: EffectJob,
  { document, inputPane }: Pane,
  { task, checkpoints, inputSource }: ResultVersion,
  { path }: NodeLocation,
): Promise<SourceAddress | undefined> {
  if (task.type !== 'query' || !inputPane) return undefined;
  const { isSequence } = document.loadedSource;
  const resultIndex = isSequence ? Number(path[0] ?? 0) : 0;
  // Only JSON Lines can be read from the middle without a header.
  const checkpoint = checkpoints.findLast(
    ({ resultCount }) => inputSource.format.name === 'jsonl' && resultCount <= resultIndex,
  );
  const start = checkpoint?.inputOffset ?? 0;
  const end = task.input.transport === 'records' ? inputSource.input.size : task.input.initialSize;
  const inputLoader = job.services.getLoader(inputPane.document);
  let address: SourceAddress | undefined;
  await job.services.results.launcher.runTask(
    {
      ...task,
      type: 'locate',
      resultIndex: resultIndex - (checkpoint?.resultCount ?? 0),
      path: path.slice(isSequence ? 1 : 0),
    },
    {
      writeInput: (stdin, signal) =>
        writeSourceBytes(inputLoader, inputSource, { start, end }, stdin, signal),
      onMessage(message) {
        if (message.type === 'address') address = message.address;
      },
    },
    job.signal,
  );
  await inputLoader.waitUntil(() => inputPane.document.loadState !== 'reading', job.signal);
  if (address?.line === undefined || inputPane.document.source !== inputSource) return address;
  return {
    ...address,
    line: address.line + inputSource.reader.sourcePositions.getPosition(start).line - 1,
  };
}

async function resolveAddress(
  document: ViewerDocument,
  { line, path }: SourceAddress,
): Promise<NodeLocation> {
  const { loadedSource: source } = document;
  if (line !== undefined) {
    const cursor = await resolveSingleNode(source, { at: String(line) });
    cursor.gotoDepth(source.isSequence ? 1 : 0);
    return followPath(cursor, path);
  }
  const [firstStep] = path;
  const isRecordIndex = typeof firstStep === 'number';
  return followPath(
    source.createCursor(),
    isRecordIndex ? path.with(0, toViewerIndex(document, firstStep)) : path,
  );
}

function locateChange(
  { document }: Pane,
  { indexPath }: NodeLocation,
  input: ViewerDocument,
): NodeLocation {
  const { cursor } = document;
  cursor.seek([indexPath[0] ?? 0, 1]);
  const inputCursor = input.loadedSource.createCursor();
  followSteps(inputCursor, parsePath(cursor.getString()) ?? []);
  return getLocation(inputCursor);
}

/** Returns the location in `pane.inputPane`, or undefined if the node was computed. */
async function findSourceLocation(
  job: EffectJob,
  pane: Pane,
  location: NodeLocation,
): Promise<NodeLocation | undefined> {
  const { document, inputPane } = pane;
  const { request } = document;
  const version = job.services.results.getRunner(document)?.displayedVersion;
  if (!request || !inputPane || !version) return undefined;
  const input = inputPane.document;
  const address =
    request.type === 'filter' ? await findAddress(job, pane, version, location) : undefined;
  await job.services.getLoader(input).waitUntil(() => input.loadState !== 'reading', job.signal);
  if (input.source !== version.inputSource)
    throw createUsageError('Cannot go to the source: it changed after this result was computed.');
  if (request.type === 'diff') return locateChange(pane, location, input);
  if (request.type !== 'sort') return address && resolveAddress(input, address);
  const [rowIndex = 0] = location.indexPath;
  if (rowIndex >= version.sourceIndexes.length) return undefined;
  const { containerIndexPath } = request;
  const taskIndex = version.sourceIndexes.getItem(rowIndex);
  const index = containerIndexPath.length === 0 ? toViewerIndex(input, taskIndex) : taskIndex;
  input.cursor.seek([...containerIndexPath, index]);
  return followPath(input.cursor, location.path.slice(1));
}

/** Follows a chain of results as far as the node has a source. */
export async function goToSource(job: EffectJob): Promise<void> {
  let { pane } = job;
  let location = pane.focus;
  job.dispatch({ type: 'setTask', task: { label: 'Finding the source' } });
  while (pane.inputPane) {
    const sourceLocation = await findSourceLocation(job, pane, location);
    if (!sourceLocation) break;
    [pane, location] = [pane.inputPane, sourceLocation];
  }
  if (pane === job.pane) job.showNotice('This value was computed, so it has no source node.', true);
  else job.dispatch({ type: 'returnToPane', pane, location });
}
