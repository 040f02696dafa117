/** The output forms of `diff --to`. Each is complete before its first byte is printed. */
import { type Context, jsonText, type TextResult, text } from 'bifocal/kit';
import { readChunks } from '../../engine/byte-source.ts';
import { formatCount } from '../../format-count.ts';
import { Spool } from '../../io/spool.ts';
import type { CompareOptions } from '../../query/diff/compare-sources.ts';
import { diff } from '../../query/diff/diff-query.ts';
import { writePatch, writeValueHunks } from '../../query/diff/diff-writers.ts';
import type { Source } from '../../source/source.ts';
import { enforceTextLimit, type OutputLimitInputs } from '../shared/output-limit.ts';

type TextInputs = CompareOptions & OutputLimitInputs & { exitCode: boolean };

/** Writes to `spool`, and returns true if the sources differ. */
type FormWriter = (a: Source, b: Source, options: CompareOptions, spool: Spool) => Promise<boolean>;

const writePatchForm: FormWriter = async (a, b, options, spool) => {
  const { operationCount, omittedCount, omittedPaths } = await writePatch(a, b, options, spool);
  if (omittedCount > 0)
    a.context.warn(
      'omitted_annotations',
      `JSON Patch cannot represent ${formatCount(omittedCount, 'difference')} in tags, sibling order or expansions, first at ${omittedPaths[0]}.`,
      { count: omittedCount, paths: omittedPaths },
    );
  return operationCount + omittedCount > 0;
};

/** Returns the hunks that give the text of `a` the values of `b`, if an edit can do that. */
async function tryCreateTextHunks(
  a: Source,
  b: Source,
  options: CompareOptions,
): Promise<string | undefined> {
  const { tryApplyDifferences } = await import('../../edit/merge/apply-differences.ts');
  const { createUnifiedDiff } = await import('../../edit/unified-diff.ts');
  const transaction = await tryApplyDifferences(a, b, options);
  if (!transaction) return undefined;
  const { diff: unifiedDiff, diffTruncated } = createUnifiedDiff(transaction);
  if (diffTruncated) return undefined;
  const { equal } = await diff(await transaction.getSource(), b, { ...options, limit: 1 });
  return equal ? unifiedDiff.replace(/^--- [^\n]*\n\+\+\+ [^\n]*\n/, '') : undefined;
}

function formatFileName({ file }: Source): string {
  return /[\p{Cc}"\\]/u.test(file) ? JSON.stringify(file) : file;
}

const writeUnifiedForm: FormWriter = async (a, b, options, spool) => {
  if ((await diff(a, b, { ...options, limit: 1 })).equal) return false;
  const hunks = await tryCreateTextHunks(a, b, options);
  spool.append(Buffer.from(`--- ${formatFileName(a)}\n+++ ${formatFileName(b)}\n${hunks ?? ''}`));
  if (hunks !== undefined) return true;
  await writeValueHunks(a, b, options, spool);
  a.context.warn(
    'value_hunks',
    `The differences cannot be written as an edit of ${a.file}, so the hunks show JSON values, and patch cannot apply them.`,
  );
  return true;
};

export async function printTextForm(
  form: 'patch' | 'unified',
  a: Source,
  b: Source,
  inputs: TextInputs,
  ctx: Context,
): Promise<TextResult> {
  const spool = new Spool();
  ctx.onExit(() => spool.close());
  const writeForm = form === 'patch' ? writePatchForm : writeUnifiedForm;
  const isDifferent = await writeForm(a, b, { path: inputs.path, key: inputs.key }, spool);
  if (inputs.exitCode && isDifferent) ctx.setStatus(1);
  async function* generateChunks(): AsyncGenerator<Uint8Array> {
    yield* readChunks(spool, 0, spool.size);
  }
  const chunks = await enforceTextLimit(generateChunks, inputs, ctx);
  return form === 'patch' ? jsonText(chunks) : text(chunks);
}
