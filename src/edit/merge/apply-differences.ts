import { readRange } from '../../engine/byte-source.ts';
import { Fault } from '../../errors.ts';
import { Spool } from '../../io/spool.ts';
import type { CompareOptions } from '../../query/diff/compare-sources.ts';
import { writePatch } from '../../query/diff/diff-writers.ts';
import type { Source } from '../../source/source.ts';
import { applyPatch } from '../json-patch.ts';
import { parsePatch } from '../patch-operations.ts';
import { EditTransaction } from '../transaction.ts';

/** A patch is applied in memory. */
const MAX_PATCH_BYTES = 16 * 1024 * 1024;

/**
 * Returns an unsaved edit that gives `source` the values of `target`, or undefined if the patch is
 * too large or the format's editor rejects it.
 */
export async function tryApplyDifferences(
  source: Source,
  target: Source,
  options: CompareOptions = {},
): Promise<EditTransaction | undefined> {
  const rules = await source.format.loadEditRules?.();
  if (!rules) return undefined;
  const spool = new Spool();
  try {
    await writePatch(source, target, options, spool);
    if (spool.size > MAX_PATCH_BYTES) return undefined;
    const transaction = new EditTransaction(source, rules);
    // The values come from a file, so the formula guard must not alter them.
    transaction.settings = { verbatim: true };
    await applyPatch(transaction, parsePatch(readRange(spool, 0, spool.size).toString()));
    return transaction;
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  } finally {
    spool.close();
  }
}
