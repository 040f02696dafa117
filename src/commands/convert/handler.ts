import { type Context, jsonText, type TextResult, text } from 'bifocal/kit';
import { Fault } from '../../errors.ts';
import { formatCount } from '../../format-count.ts';
import { OUTPUT_FORMATS, type OutputFormatName } from '../../formats/format.ts';
import { findFormatByFileName } from '../../formats/registry.ts';
import {
  generateCompleteOutput,
  prepareConversion,
  validateConvertOptions,
} from '../../query/convert/convert.ts';
import type { ConvertResult } from '../../query/convert/convert-to-file.ts';
import type { ConvertOptions } from '../../query/convert/convert-types.ts';
import type { GetOptions } from '../../query/get.ts';
import type { Source } from '../../source/source.ts';
import type { FileInputs } from '../shared/common-inputs.ts';
import { openInput } from '../shared/open-input.ts';
import { enforceTextLimit } from '../shared/output-limit.ts';

interface ConvertInputs extends Omit<ConvertOptions, 'to'> {
  file: string | undefined;
  to: OutputFormatName | undefined;
  output: string | undefined;
}

/** JSONC and JSON5 files are written as JSON. */
function getOutputFormat(file: string): OutputFormatName | undefined {
  const name = findFormatByFileName(file)?.name.replace(/^json[c5]$/, 'json');
  return OUTPUT_FORMATS.find((target) => target === name);
}

/** Resolves and validates the options that do not depend on the input's content. */
async function resolveConvertOptions(
  inputs: ConvertInputs,
  ctx: Context,
): Promise<ConvertOptions & Pick<ConvertInputs, 'output'>> {
  const output =
    inputs.output === '-' || inputs.output === '/dev/stdout' ? undefined : inputs.output;
  const to =
    inputs.to ??
    getOutputFormat(output ?? '') ??
    (await ctx.ask({
      type: 'list',
      name: 'to',
      code: 'missing_format',
      message: 'Which format should it be written in?',
      choices: OUTPUT_FORMATS,
    }));
  const promptForRows: ConvertOptions['promptForRows'] = (choices) =>
    ctx.ask({
      type: 'list',
      name: 'path',
      code: 'ambiguous_rows',
      message: 'Which array contains the rows?',
      choices: choices.map(({ path, length }) => ({
        name: `${path} (${formatCount(length, 'row')})`,
        value: path,
      })),
      facts: { file: inputs.file ?? '-' },
    });
  const indent = ctx.compact && to === 'json' ? 0 : inputs.indent;
  const options = { ...inputs, to, output, indent, promptForRows };
  validateConvertOptions(options);
  return options;
}

async function printConversion(
  source: Source,
  conversion: Awaited<ReturnType<typeof prepareConversion>>,
  inputs: FileInputs & Pick<ConvertOptions, 'to'>,
  ctx: Context,
): Promise<TextResult> {
  const chunks = await enforceTextLimit(
    () => source.streamWithChangeDetection(generateCompleteOutput(conversion)),
    inputs,
    ctx,
  );
  return inputs.to === 'json' ? jsonText(chunks) : text(chunks);
}

export async function runConvert(
  inputs: FileInputs & ConvertInputs,
  ctx: Context,
): Promise<ConvertResult | TextResult> {
  const options = await resolveConvertOptions(inputs, ctx);
  const { to, output } = options;
  let source = await openInput(inputs.file, inputs, ctx);
  const { metadata } = source;
  if (options.typed) {
    const { openTypedTable } = await import('../../query/program/typed-table.ts');
    const copy = await openTypedTable(source, options);
    ctx.onExit(() => copy.source.close());
    source = copy.source;
    Object.assign(options, copy.target);
  }
  if (output !== undefined) {
    const { convertToFile } = await import('../../query/convert/convert-to-file.ts');
    const { cwd, approve, onExit } = ctx;
    const result = await convertToFile(source, { ...options, output, cwd, approve, onExit }).catch(
      (error) => {
        if (!(error instanceof Fault) || !error.init.facts?.output) throw error;
        // The output file changed, so the retry must obtain a new approval.
        throw error.withDetails({ correction: { approve: undefined, planDigest: undefined } });
      },
    );
    return { ...result, format: metadata.format };
  }
  const conversion = await prepareConversion(source, options);
  ctx.onExit(conversion.close);
  const plan = {
    ...source.metadata,
    format: metadata.format,
    path: conversion.path,
    to,
    output: null,
    replaces: null,
  };
  await ctx.approve({ plan, when: false });
  return printConversion(source, conversion, { ...inputs, to }, ctx);
}

/** Implements `get --to`. */
export async function printAsFormat(
  inputs: FileInputs & GetOptions & Pick<ConvertOptions, 'to'>,
  ctx: Context,
): Promise<TextResult> {
  const name = (['raw', 'lines'] as const).find((option) => inputs[option]);
  if (name)
    throw new Fault({
      kind: 'usage',
      code: 'conflicting_options',
      message: (formatOption) =>
        `${formatOption(name)} applies to JSON, and cannot be used with ${formatOption('to', inputs.to)}.`,
    });
  const options = await resolveConvertOptions({ ...inputs, output: undefined }, ctx);
  const source = await openInput(inputs.file, inputs, ctx);
  const conversion = await prepareConversion(source, options);
  ctx.onExit(conversion.close);
  return printConversion(source, conversion, inputs, ctx);
}
