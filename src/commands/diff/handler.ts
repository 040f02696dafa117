import { type Context, Failure } from 'bifocal/kit';
import { findFormatByFileName } from '../../formats/registry.ts';
import { type Diff, type DiffOptions, diff } from '../../query/diff/diff-query.ts';
import type { FileInputs } from '../shared/common-inputs.ts';
import { type ListingOutput, runListing } from '../shared/listing-stream.ts';
import { assertSingleStdin, openInput } from '../shared/open-input.ts';
import { createOutlineRetry, withOutputLimit } from '../shared/output-limit.ts';

/**
 * Returns the `kind` of each file. If only one name indicates a format, `--kind` applies to the
 * other file, as it does when it answers the prompt about that file. The `text` format counts as
 * unknown.
 */
function assignKinds(
  files: readonly [string, string],
  kind: string | undefined,
): Array<string | undefined> {
  const hasKnownFormat = files.map(
    (file) => (findFormatByFileName(file)?.name ?? 'text') !== 'text',
  );
  return hasKnownFormat.map((isKnown) =>
    isKnown && hasKnownFormat.includes(false) ? undefined : kind,
  );
}

export async function runDiff(
  inputs: Omit<FileInputs, 'file'> &
    DiffOptions & {
      before: string;
      after: string;
      exitCode: boolean;
      to: 'patch' | 'unified' | undefined;
    },
  ctx: Context,
): Promise<ListingOutput<Diff>> {
  const files = [inputs.before, inputs.after] as const;
  assertSingleStdin(files);
  if (inputs.to && (inputs.limit || inputs.offset)) {
    const message = `--to ${inputs.to} prints every change, so it takes no --limit or --offset.`;
    throw new Failure({ kind: 'usage', code: 'conflicting_options', message });
  }
  const [beforeKind, afterKind] = assignKinds(files, inputs.kind);
  const before = await openInput(inputs.before, { ...inputs, kind: beforeKind }, ctx);
  const after = await openInput(inputs.after, { ...inputs, kind: afterKind }, ctx);
  if (inputs.to) {
    const { printTextForm } = await import('./text-forms.ts');
    return printTextForm(inputs.to, before, after, { ...inputs, file: inputs.after }, ctx);
  }
  const query = async (onBatch: DiffOptions['onBatch']): Promise<Diff> => {
    const result = await diff(before, after, { ...withOutputLimit(inputs, ctx), onBatch });
    if (inputs.exitCode && !result.equal) ctx.setStatus(1);
    return result;
  };
  const retry = createOutlineRetry({ ...inputs, file: inputs.after });
  return runListing({ itemsKey: 'changes', inputs, retry, query }, ctx);
}
