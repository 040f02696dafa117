import { writeFileSync } from 'node:fs';
import { build } from 'rolldown';

/** Bundles the kit's watchdog thread into the string that `#watchdog-source` exports. */
export async function buildWatchdog(): Promise<void> {
  const { output } = await build({
    input: 'src/kit/process/watchdog-thread.ts',
    platform: 'node',
    write: false,
    output: { format: 'iife', minify: true },
  });
  writeFileSync('build/watchdog-source.js', `export default ${JSON.stringify(output[0].code)};\n`);
}
