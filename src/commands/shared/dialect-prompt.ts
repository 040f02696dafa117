/** Prompts for the dialect of a table that has several plausible ones. */
import { statSync } from 'node:fs';
import type { Context } from 'bifocal/kit';
import { Fault } from '../../errors.ts';
import type { DialectCandidate } from '../../formats/shared/ambiguous-dialect.ts';
import { toCliFailure } from './cli-failure.ts';
import type { ReadInputs } from './common-inputs.ts';

/**
 * A program retries from the start. In interactive mode, a consumed pipe cannot be read again.
 */
function canPrompt(file: string, ctx: Context): boolean {
  return ctx.mode === 'program' || (file !== '-' && statSync(ctx.resolve(file)).isFile());
}

async function promptForDialectChoice(
  fault: Fault,
  choices: readonly DialectCandidate[],
  ctx: Context,
): Promise<Partial<ReadInputs>> {
  const { code, message, facts } = toCliFailure(fault);
  const name = choices[0].settings.separator === undefined ? 'headerRow' : 'separator';
  const answer = await ctx.ask({
    type: 'list',
    name,
    code,
    message: `${message} Select the ${name === 'separator' ? name : 'header row'}.`,
    choices: choices.map(({ name: label, settings }) => ({
      name: label,
      value: String(settings[name] ?? 0),
      call: { with: settings },
    })),
    facts,
  });
  return name === 'separator' ? { separator: answer } : { headerRow: Number(answer) };
}

/** Returns the inputs that resolve an ambiguous dialect. Rethrows any other error. */
export async function promptForDialect(error: unknown, ctx: Context): Promise<Partial<ReadInputs>> {
  if (!(error instanceof Fault) || !error.code.startsWith('ambiguous_')) throw error;
  const { details, file } = error.init;
  const choices = details?.choices as DialectCandidate[] | undefined;
  if (!choices || file === undefined || !canPrompt(file, ctx)) throw error;
  return promptForDialectChoice(error, choices, ctx);
}
