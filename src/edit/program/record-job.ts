/** Edits a byte range of JSON Lines, CSV or TSV records, in any thread. */
import type { EditSettings } from '../../formats/format.ts';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import { compileProgram, type Runtime } from '../../language/compile-program.ts';
import { getKeys } from '../../language/runtime/indexing.ts';
import type { ProgramTree } from '../../language/syntax/syntax-tree.ts';
import type { JobContext } from '../../parallel/run-job.ts';
import { defineRecordJob } from '../../query/records/record-scan.ts';
import type { RecordReader } from '../../query/records/record-set.ts';
import { keepScalarReferences, type NodeReference } from '../../value/node-reference.ts';
import { decodeTransferredValue, type EncodedValue } from '../../value/transfer-value.ts';
import type { Value } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import { ChangeReview } from '../diff/change-review.ts';
import { createNodeLocator, type NodeLocator } from '../diff/node-locator.ts';
import { mapChangeValue, type TreeChange, TreeDiff } from '../diff/tree-diff.ts';
import type { ByteSplices } from '../piece-table.ts';
import { countEdits, MAX_LISTED_EDIT_COUNT } from '../transaction.ts';
import { EditEvaluator } from './edit-evaluator.ts';
import { LineSplicer } from './line-splicer.ts';
import { MemberUpdate, splitAssignment } from './member-update.ts';
import { RecordProjection } from './record-projection.ts';
import type { Primitive, RangeEdits, RecordSplicer } from './record-splicer.ts';
import { RowSplicer } from './row-splicer.ts';
import { SpliceWriter } from './splice-writer.ts';

/** For each range. A typo in a new key is in the program, so any record shows it. */
const MAX_TYPO_CHECKED_RECORD_COUNT = 200;

/** For each range. Such a record is evaluated twice. */
const MAX_FAILED_UPDATE_COUNT = 200;

export interface EditedRange extends RangeEdits {
  splices: ByteSplices;
  /** The offset at which the next range starts. */
  end: number;
  /** For each key whose lookup failed in a worker: the keys of the first object that lacked it. */
  missingKeys?: Map<string, Array<string | number>>;
}

export interface RecordSettings extends EditSettings {
  /** Undefined for JSON Lines. */
  columnTypes: readonly number[] | undefined;
  /** The members that the program uses, if it passes all others through. */
  projectedFields: readonly string[] | undefined;
}

export class RangeEditor {
  private readonly writer: SpliceWriter;
  private readonly splicer: RecordSplicer;
  private readonly locator: NodeLocator;
  private readonly treeDiff: TreeDiff;
  private readonly projection: RecordProjection | undefined;
  private isProjecting = true;
  /** The number of the range's records for which `memberUpdate` computed no value. */
  private failedUpdateCount = 0;
  /** The number of the range's records whose new keys were compared with all their other keys. */
  private checkedRecordCount = 0;
  /** The number of changes that a range must list for the result to have the file's first ones. */
  private maxListedCount = MAX_LISTED_EDIT_COUNT;

  constructor(
    { bytes, reader }: JobContext,
    private readonly evaluator: EditEvaluator,
    settings: RecordSettings,
    private readonly memberUpdate?: MemberUpdate,
  ) {
    keepScalarReferences(reader.tree);
    this.writer = new SpliceWriter(bytes);
    this.splicer = settings.columnTypes
      ? new RowSplicer(this.writer, reader as RowReader, settings.columnTypes, settings)
      : new LineSplicer(this.writer);
    this.locator = createNodeLocator(reader.tree);
    this.treeDiff = new TreeDiff({
      locator: this.locator,
      ignoresKeyOrder: false,
      pairsItemsInOrder: true,
    });
    const { projectedFields } = settings;
    this.projection = projectedFields && new RecordProjection(projectedFields, this.treeDiff);
  }

  editRange(reader: RecordReader): EditedRange {
    const review = new ChangeReview(this.locator);
    const edits: RangeEdits = {
      recordCount: 0,
      editCount: 0,
      guardedCellCount: 0,
      listedChanges: [],
      columns: undefined,
      reviewReason: undefined,
      needsParsing: false,
    };
    this.writer.clear();
    this.isProjecting = true;
    this.checkedRecordCount = 0;
    this.failedUpdateCount = 0;
    while (this.editNextRecord(reader, edits, review)) edits.recordCount++;
    // A thread's ranges ascend. A range of rows may be discarded, because its start is speculative.
    if (this.splicer instanceof LineSplicer) this.maxListedCount -= edits.listedChanges.length;
    return {
      ...edits,
      reviewReason: review.reason,
      splices: this.writer.finish(),
      end: reader.end,
    };
  }

  /** Returns false after the last record. */
  private editNextRecord(reader: RecordReader, edits: RangeEdits, review: ChangeReview): boolean {
    const record = reader.readNext();
    if (record === undefined) return false;
    const isListed = edits.listedChanges.length < this.maxListedCount;
    if (!isListed && this.tryUpdateMember(record as NodeReference)) {
      edits.editCount++;
      return true;
    }
    const { projection, splicer } = this;
    const input = splicer.prepareInput(record as NodeReference, reader);
    const members = this.isProjecting ? projection?.projectRecord(input) : undefined;
    const output = this.evaluator.evaluateInput(members ?? input);
    if (members && output !== undefined) {
      if (isListed || !this.tryReplaceScalar(output as Map<string, Value>))
        this.editProjection(input, output as Map<string, Value>, edits, review);
      else edits.editCount++;
    } else this.editWholeRecord(input, output, edits, review);
    return true;
  }

  private tryUpdateMember(record: NodeReference): boolean {
    const { memberUpdate } = this;
    if (!memberUpdate || this.failedUpdateCount > MAX_FAILED_UPDATE_COUNT) return false;
    const member = memberUpdate.findMember(record);
    const value = member && memberUpdate.computeValue(member);
    if (member && value !== undefined) this.splicer.replaceScalar?.(member, value);
    else this.failedUpdateCount++;
    return value !== undefined;
  }

  private tryReplaceScalar(output: Map<string, Value>): boolean {
    const { splicer } = this;
    const member = splicer.replaceScalar && this.projection?.findReplacedScalar(output);
    if (!member) return false;
    splicer.replaceScalar?.(member.node as NodeReference, output.get(member.key.text) as Primitive);
    return true;
  }

  /** `output` has only the projected members. The program runs again if the others are needed. */
  private editProjection(
    input: Value,
    output: Map<string, Value>,
    edits: RangeEdits,
    review: ChangeReview,
  ): void {
    const changes = this.projection?.computeChanges(input as NodeReference, output);
    // Otherwise the following records, which are probably similar, would all be evaluated twice.
    this.isProjecting = changes !== undefined && this.splicer.canSpliceChanges(changes);
    const needsAllKeys =
      this.checkedRecordCount < MAX_TYPO_CHECKED_RECORD_COUNT &&
      changes?.some(({ op }) => op === 'insert');
    if (needsAllKeys) this.checkedRecordCount++;
    if (changes && this.isProjecting && !needsAllKeys)
      this.writeChanges(input, input, changes, edits, review);
    else this.editWholeRecord(input, this.evaluator.evaluateInput(input), edits, review);
  }

  private editWholeRecord(
    input: Value,
    output: Value | undefined,
    edits: RangeEdits,
    review: ChangeReview,
  ): void {
    const changes = output === undefined ? [] : this.treeDiff.computeChanges(input, output);
    this.writeChanges(input, output, changes, edits, review);
  }

  private writeChanges(
    input: Value,
    output: Value | undefined,
    changes: readonly TreeChange[],
    edits: RangeEdits,
    review: ChangeReview,
  ): void {
    if (!this.splicer.spliceRecord(output, changes, edits)) return;
    review.reviewChanges(input, output as Value, changes);
    edits.editCount += countEdits(changes);
    if (edits.listedChanges.length < this.maxListedCount) listChanges(changes, edits);
  }
}

function listChanges(changes: readonly TreeChange[], edits: RangeEdits): void {
  for (const { node, siblings, ...change } of changes.slice(0, MAX_LISTED_EDIT_COUNT)) {
    const indexPath = [edits.recordCount, ...change.indexPath];
    edits.listedChanges.push({ ...mapChangeValue(change, stringifyValue), indexPath });
  }
}

export interface RecordJobInput {
  tree: ProgramTree;
  /** An object of the global variables. */
  variables: EncodedValue;
  runtime: Pick<Runtime, 'env' | 'isUntypedText'>;
  settings: RecordSettings;
}

async function compileEvaluator(
  tree: ProgramTree,
  input: RecordJobInput,
  runtime: Runtime,
): Promise<EditEvaluator> {
  const variables = Object.fromEntries(
    decodeTransferredValue(input.variables) as Map<string, Value>,
  );
  const program = await compileProgram(tree, { variables, reportsMissingKeys: true });
  return new EditEvaluator(program, { ...input.runtime, ...runtime });
}

/** Returns undefined unless the records are JSON Lines, and the program is such an update. */
export async function compileMemberUpdate(
  input: RecordJobInput,
  runtime: Runtime = {},
): Promise<MemberUpdate | undefined> {
  const assignment = input.settings.columnTypes ? undefined : splitAssignment(input.tree);
  if (!assignment) return undefined;
  return new MemberUpdate(
    assignment.keys,
    await compileEvaluator(assignment.memberTree, input, runtime),
  );
}

export const recordEditJob = defineRecordJob(
  'edit-records',
  async (input: RecordJobInput, context) => {
    const missingKeys = new Map<string, Array<string | number>>();
    const evaluator = await compileEvaluator(input.tree, input, {
      onMissingKey(key, object) {
        if (!missingKeys.has(key)) missingKeys.set(key, getKeys(object));
      },
    });
    const editor = new RangeEditor(
      context,
      evaluator,
      input.settings,
      await compileMemberUpdate(input),
    );
    return (reader): EditedRange => {
      missingKeys.clear();
      return { ...editor.editRange(reader), missingKeys };
    };
  },
);
