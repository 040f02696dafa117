import type { Context } from 'bifocal/kit';
import { runViewer } from '../../viewer/run-viewer.ts';
import { toCliError } from '../shared/cli-failure.ts';
import type { ReadInputs } from '../shared/common-inputs.ts';
import { createOpenOptions, resolveInput } from '../shared/open-input.ts';

type ViewInputs = ReadInputs &
  Omit<Parameters<typeof runViewer>[0], 'files' | 'openOptions' | 'translateError'> & {
    files: readonly string[];
  };

export async function runView(inputs: ViewInputs, ctx: Context): Promise<undefined> {
  const names = inputs.files.length > 0 ? inputs.files : [ctx.stdin?.isTerminal ? '.' : undefined];
  const files = names.map((name) => resolveInput(name, ctx));
  await runViewer(
    { ...inputs, files, translateError: toCliError, openOptions: createOpenOptions(inputs, ctx) },
    ctx,
  );
}
