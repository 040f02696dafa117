/** Edits one file, with the result of `set` and `delete`. */
import type { SourceOptions } from '../source/read-options.ts';
import type { Source } from '../source/source.ts';
import { type EditOperation, prepareTransaction } from './edit-operations.ts';
import { createEditPlan, createEditResult, type EditPlan, type EditResult } from './edit-result.ts';
import { EditSession, type SessionOptions } from './edit-session.ts';
import { encodeOutput } from './encode-output.ts';
import { recoverInterruptedEdits } from './interrupted-edits.ts';

export {
  createDeleteOperation,
  createSetOperation,
  type EditOperation,
} from './edit-operations.ts';

export type EditOptions = SessionOptions<EditPlan>;

async function runEdit(
  origin: string | Source,
  operation: EditOperation,
  options: EditOptions,
  openOptions?: SourceOptions,
): Promise<EditResult | EditPlan> {
  const session = new EditSession(
    operation,
    ([first]) => createEditPlan(first),
    options,
    openOptions,
  );
  try {
    const source = typeof origin === 'string' ? await session.openFile(origin) : origin;
    const transaction = await session.prepareSource(source);
    if (options.dryRun) return await createEditPlan(transaction);
    const [saved = transaction] = await session.saveAll(
      transaction.editCount > 0 ? [transaction] : [],
    );
    return createEditResult(saved);
  } finally {
    session.close();
  }
}

/**
 * Edits the file of an open, fully indexed `source`. Throws `conflict` if the file changed after it
 * was opened. `source` keeps the original text.
 */
export function editSource(
  source: Source,
  operation: EditOperation,
  options: EditOptions = {},
): Promise<EditResult | EditPlan> {
  return runEdit(source, operation, options);
}

/** Edits `file`. Concurrent edits of one file are serialized. */
export async function editFile(
  file: string,
  operation: EditOperation,
  openOptions: SourceOptions = {},
  options: EditOptions = {},
): Promise<EditResult | EditPlan> {
  await recoverInterruptedEdits([file], openOptions, options.dryRun ?? false);
  return runEdit(file, operation, options, openOptions);
}

/**
 * Returns the edited bytes without writing a file. Each chunk is valid until the next iteration.
 */
export async function getEditedBytes(
  source: Source,
  operation: EditOperation,
): Promise<AsyncIterable<Uint8Array>> {
  const transaction = await prepareTransaction(source, operation);
  async function* generateChunks(): AsyncGenerator<Uint8Array> {
    try {
      yield* encodeOutput(transaction.text, source.input);
    } finally {
      transaction.close();
    }
  }
  return generateChunks();
}
