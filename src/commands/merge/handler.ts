import type { Context } from 'bifocal/kit';
import { type MergeResult, mergeFiles } from '../../edit/merge/merge-files.ts';
import type { Versions } from '../../edit/merge/merge-node.ts';
import type { MarkerOptions } from '../../edit/merge/merge-text.ts';
import { findFormatByFileName } from '../../formats/registry.ts';
import type { ReadInputs } from '../shared/common-inputs.ts';
import { createOpenOptions } from '../shared/open-input.ts';

type MergeInputs = Omit<ReadInputs, 'skipInvalid' | 'cache'> &
  Versions<string> &
  MarkerOptions & { name: string | undefined };

/** git before 2.44 passes `%X` and `%Y` without replacing them. */
function resolveLabel(label: string, defaultLabel: string): string {
  return /^%[XY]$/.test(label) ? defaultLabel : label;
}

export async function runMerge(inputs: MergeInputs, ctx: Context): Promise<MergeResult> {
  const { base, ours, theirs } = inputs;
  const openOptions = createOpenOptions({ ...inputs, skipInvalid: false, cache: false }, ctx);
  const result = await mergeFiles(
    { base, ours, theirs },
    {
      name: inputs.name ?? [ours, theirs, base].find(findFormatByFileName) ?? ours,
      markerSize: inputs.markerSize,
      oursLabel: resolveLabel(inputs.oursLabel, 'ours'),
      theirsLabel: resolveLabel(inputs.theirsLabel, 'theirs'),
      // git cannot answer a prompt, so a file of unknown format is merged by line.
      readOptions: Object.assign(openOptions, { promptForKind: undefined }),
      onExit: ctx.onExit,
    },
  );
  if (!result.clean) ctx.setStatus(1);
  return result;
}
