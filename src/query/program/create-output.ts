import type { Palette } from '../../engine/printer/printer.ts';
import type { TaskContext } from '../../task-context.ts';
import type { OutputOptions } from './program-options.ts';
import { type ChunkSink, JsonOutput, type ProgramOutput } from './program-output.ts';

/** Returns the output for the format `options.to`, and loads only that format's code. */
export async function createOutput(
  options: OutputOptions & { palette?: Palette | undefined },
  write: ChunkSink,
  context: TaskContext,
): Promise<ProgramOutput> {
  const { to = 'json', indent = 0, tab, palette } = options;
  if (to === 'yaml') return new (await import('./yaml-output.ts')).YamlOutput(options, write);
  if (to !== 'json' && to !== 'jsonl')
    return new (await import('./document-output.ts')).DocumentOutput(to, options, write, context);
  return new JsonOutput(
    {
      ...(to === 'json' ? { indent, usesTabs: tab } : { indent: 0 }),
      sortsKeys: options.sortKeys,
      isAscii: options.asciiOutput,
      isRaw: options.rawOutput || options.joinOutput,
      hasNewline: !options.joinOutput,
      palette,
    },
    write,
  );
}
