/** Writes verified transactions to their files: all of them, or none. */
import { statSync } from 'node:fs';
import { AtomicFile } from '../io/atomic-file.ts';
import { createWriteConflictFault } from '../io/file-error.ts';
import { commitFiles } from '../io/file-transaction.ts';
import { isSameFileVersion } from '../io/file-version.ts';
import { addFileContext } from '../source/error-context.ts';
import type { Source } from '../source/source.ts';
import { encodeOutput } from './encode-output.ts';
import { StagedText } from './staged-text.ts';
import type { EditTransaction } from './transaction.ts';

interface SaveOptions {
  onExit?(cleanUp: () => void): unknown;
  /**
   * Prepares a transaction again, after a concurrent edit replaced its file. If this is absent, that
   * is a `conflict`.
   */
  repeatEdit?: ((stale: EditTransaction) => Promise<EditTransaction>) | undefined;
}

/** Returns true if the target file is missing, or is not the file version that was read. */
function isStale({ input }: Source, { target }: AtomicFile): boolean {
  const currentStat = statSync(target, { bigint: true, throwIfNoEntry: false });
  return !currentStat || !input.file || !isSameFileVersion(input.file.stat, currentStat);
}

function assertNotStale(source: Source, output: AtomicFile): void {
  if (isStale(source, output)) throw addFileContext(createWriteConflictFault(), source);
}

function openOutputs(sources: readonly Source[]): Promise<AtomicFile[]> {
  return AtomicFile.openAll(
    sources.map((source) => ({
      path: source.input.file?.path as string,
      name: source.file,
      signal: source.context.signal,
      isAppendable: !source.isInMemory && source.isSequence,
      isReversible: sources.length > 1,
    })),
  );
}

/** Returns undefined if the file is small, is not stored as plain UTF-8, or has been replaced. */
export async function tryStageText(
  source: Source,
  { onExit }: SaveOptions,
): Promise<StagedText | undefined> {
  const { range, compression, encoding, hasByteOrderMark } = source.input;
  if (!range || compression || encoding || hasByteOrderMark) return undefined;
  const [output] = await openOutputs([source]);
  onExit?.(output.discard);
  if (!isStale(source, output)) return new StagedText(output, source.bytes);
  output.discard();
  return undefined;
}

async function writeText(
  { original, text, store }: EditTransaction,
  output: AtomicFile,
): Promise<void> {
  assertNotStale(original, output);
  if (store instanceof StagedText) return store.copyOriginal(original.input.size);
  let writtenByteCount = 0;
  for await (const chunk of encodeOutput(text, original.input)) {
    output.write(chunk);
    writtenByteCount += chunk.length;
    await original.context.yieldIfDue('Writing', Math.min(writtenByteCount, text.size), text.size);
  }
}

/** Each of `transactions` has changes to a different regular file. Returns those that were saved. */
export async function saveTransactions(
  transactions: readonly EditTransaction[],
  { onExit, repeatEdit }: SaveOptions,
): Promise<readonly EditTransaction[]> {
  const [first] = transactions;
  const stagedText = first.store instanceof StagedText ? first.store : undefined;
  const outputs = stagedText
    ? [stagedText.output]
    : await openOutputs(transactions.map(({ original }) => original));
  const discardOutputs = (): void => {
    for (const output of outputs) output.discard();
  };
  try {
    onExit?.(discardOutputs);
    const isRepeated =
      repeatEdit && !stagedText && transactions.length === 1 && isStale(first.original, outputs[0]);
    const saved = isRepeated ? [await repeatEdit(first)] : transactions;
    if (saved[0].editCount === 0) return saved;
    for (const [index, output] of outputs.entries()) await writeText(saved[index], output);
    if (outputs.length > 1) await AtomicFile.syncAll(outputs);
    commitFiles(
      outputs.map((output, index) => ({
        output,
        assertPrecondition: () => assertNotStale(saved[index].original, output),
      })),
    );
    return saved;
  } finally {
    discardOutputs();
  }
}
