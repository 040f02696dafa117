import { type Context, jsonText, type TextResult, text } from 'bifocal/kit';
import { escapeInvisible } from '../../engine/cursor/path.ts';
import type { Palette } from '../../engine/printer/printer.ts';
import type { OutputFormatName } from '../../formats/format.ts';
import { type GetOptions, printTarget } from '../../query/get.ts';
import type { FileInputs } from '../shared/common-inputs.ts';
import { openInput } from '../shared/open-input.ts';
import { enforceTextLimit } from '../shared/output-limit.ts';

type GetInputs = FileInputs &
  GetOptions & { compactOutput: boolean; to: OutputFormatName | undefined };

export const PALETTE: Palette = {
  key: '\x1b[34m',
  string: '\x1b[32m',
  number: '\x1b[35m',
  boolean: '\x1b[33m',
  null: '\x1b[90m',
  reset: '\x1b[39m',
};

/** Escapes the control and invisible characters in the strings of colored JSON. */
async function* escapeForTerminal(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  for await (const chunk of chunks) yield escapeInvisible(decoder.decode(chunk, { stream: true }));
}

export async function runGet(inputs: GetInputs, ctx: Context): Promise<TextResult> {
  const { to = 'json' } = inputs;
  if (to !== 'json')
    return (await import('../convert/handler.ts')).printAsFormat({ ...inputs, to }, ctx);
  const source = await openInput(inputs.file, inputs, ctx);
  const isStyled = ctx.color && !inputs.raw;
  const indent = ctx.compact || inputs.compactOutput ? 0 : inputs.indent;
  const options = { ...inputs, indent, palette: isStyled ? PALETTE : undefined };
  const chunks = await enforceTextLimit(
    (limit) => printTarget(source, options, limit),
    inputs,
    ctx,
  );
  const createResult = inputs.raw || inputs.lines ? text : jsonText;
  return isStyled
    ? createResult(escapeForTerminal(chunks), { styled: true })
    : createResult(chunks);
}
