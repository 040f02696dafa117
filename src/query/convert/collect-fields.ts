/** The pass before a table is written: collects the fields of its rows and validates their text. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { Path } from '../../engine/cursor/path.ts';
import { readStringChunks } from '../../engine/cursor/string-content.ts';
import { ARRAY, NULL, OBJECT, STRING } from '../../engine/kernels/tape.ts';
import type { ChildRange } from '../../engine/ranges.ts';
import { attachErrorLocation } from '../../formats/format.ts';
import { FieldCounter, FieldNode } from '../../formats/shared/table/field-trie.ts';
import { RowFlattener } from '../../formats/shared/table/row-flattener.ts';
import { rejectCharacters } from '../../formats/shared/writing/string-output.ts';
import type { Job } from '../../parallel/run-job.ts';
import type { Source } from '../../source/source.ts';
import { gotoDescendant } from './conversion-error.ts';
import { partitionIntoTasks } from './write-document.ts';

const OPERATION = 'Finding columns';
/** Matches NUL or a lone surrogate. */
const INVALID_CELL_CHARACTER = /[\0\p{Cs}]/u;
const BACKSLASH_U = 0x755c;

/**
 * A field that is a cell in some row, and whether it ever has a value other than `null` or `{}`.
 */
type FieldOccurrence = readonly [path: Path, hasValue: boolean];

function canContainUnicodeEscape(cursor: Cursor): boolean {
  if (cursor.isLarge) return true;
  const { view, to } = cursor;
  for (let offset = cursor.from; offset < to; offset++) {
    if (view.getUint16(offset, true) === BACKSLASH_U) return true;
  }
  return false;
}

function assertValidCellText(cursor: Cursor): void {
  if (!canContainUnicodeEscape(cursor)) return;
  for (const chunk of readStringChunks(cursor))
    rejectCharacters(INVALID_CELL_CHARACTER, chunk, 'A table');
}

class FieldCollector {
  private readonly row = new RowFlattener(new FieldCounter());
  private readonly hasValueByField = new Map<FieldNode, boolean>();
  /**
   * By cell index, the previous row's field if it is known to have a value. Avoids a map lookup.
   */
  private readonly completedFields: Array<FieldNode | undefined> = [];

  constructor(private readonly cursor: Cursor) {}

  /** Returns the fields of the row at the cursor and of its siblings before `endIndex`. */
  collectFields(endIndex: number): FieldOccurrence[] {
    const { cursor, row, hasValueByField } = this;
    hasValueByField.clear();
    this.completedFields.length = 0;
    try {
      do {
        row.readRow(cursor);
        for (let cell = 0; cell < row.cellCount; cell++) this.recordCell(cell);
        row.gotoRow(cursor);
      } while (cursor.index + 1 < endIndex && cursor.gotoNextSibling());
    } catch (error) {
      throw attachErrorLocation(error, cursor);
    }
    return Array.from(hasValueByField, ([field, hasValue]) => [field.path, hasValue]);
  }

  private recordCell(cell: number): void {
    const { cursor, row, hasValueByField, completedFields } = this;
    const field = row.fields[cell];
    row.gotoCell(cursor, cell);
    const { type } = cursor;
    try {
      if (type === STRING && !cursor.isPlainString) assertValidCellText(cursor);
      if (completedFields[cell] === field) return;
      const hadValue = hasValueByField.get(field);
      if (hadValue === undefined)
        rejectCharacters(INVALID_CELL_CHARACTER, field.path.join('.'), 'A table');
      const hasValue = hadValue || (type !== NULL && type !== OBJECT);
      if (hasValue !== hadValue) hasValueByField.set(field, hasValue);
      completedFields[cell] = hasValue ? field : undefined;
    } catch (error) {
      row.gotoRow(cursor);
      gotoDescendant(cursor, field.path);
      throw error;
    }
  }
}

export const collectFieldsJob: Job<number[], ChildRange, FieldOccurrence[]> = {
  name: 'collect-fields',
  prepare({ reader }, indexPath) {
    const cursor = reader.tree.createCursor();
    const collector = new FieldCollector(cursor);
    return ([from, to]) => {
      cursor.seek([...indexPath, from]);
      return collector.collectFields(to);
    };
  },
};

async function getRangesToScan(source: Source, cursor: Cursor): Promise<ChildRange[]> {
  if (source.parquetFile?.isFlat && cursor.length > 0) return [[0, 1]];
  if (!source.hasRows || cursor.length === 0) return partitionIntoTasks(source, cursor);
  const row = await (await import('./widest-row.ts')).findWidestRow(source, OPERATION);
  return [[row, row + 1]];
}

/**
 * Maps each field of the rows at `cursor`, in order of first occurrence, to whether it ever has a
 * value other than `null` or `{}`. `declaredNames` come first, even if no row has them.
 */
export async function collectTableFields(
  source: Source,
  cursor: Cursor,
  declaredNames: readonly string[],
): Promise<Map<FieldNode, boolean>> {
  const results =
    cursor.type === ARRAY
      ? source.runJob(
          OPERATION,
          collectFieldsJob,
          cursor.getIndexPath(),
          await getRangesToScan(source, cursor),
        )
      : [new FieldCollector(cursor).collectFields(cursor.index + 1)];
  const root = new FieldNode();
  const fields = new Map(declaredNames.map((name) => [root.getOrCreateChild(name), true]));
  const fieldCounter = new FieldCounter();
  try {
    for await (const occurrences of results) {
      for (const [path, hasValue] of occurrences) {
        const field = root.getOrCreateDescendant(path);
        fieldCounter.add(field);
        fields.set(field, hasValue || fields.get(field) === true);
      }
    }
  } catch (error) {
    throw attachErrorLocation(error, cursor);
  }
  return fields;
}
