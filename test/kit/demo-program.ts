import path from 'node:path';
import { type Command, type ProgramSettings, program } from 'bifocal/kit';
import { type RunSettings, testProgram } from 'bifocal/kit/testing';
import { onTestFinished } from 'vitest';
import type { Sandbox } from '../support/processes.ts';
import { PROJECT_ROOT } from '../support/sandbox.ts';

/** Creates a program named `demo` that runs in the test's process. */
export function createDemoProgram(
  commands: Record<string, Command | any>,
  settings: Partial<ProgramSettings> = {},
) {
  const app = program({ name: 'demo', version: '1.2.3', summary: 'A demo', commands, ...settings });
  const tester = testProgram(app);
  onTestFinished(tester.dispose);
  const run = (line: string | string[], options?: RunSettings): Promise<any> =>
    tester.run(typeof line === 'string' ? line.split(' ').filter(Boolean) : line, options);
  return { app, tester, run };
}

/**
 * Writes a program named `demo` to `sandbox`, and returns its path. `definition` is the source of
 * the settings of its command `go`, and `settings` that of additional program settings.
 */
export function writeScript(sandbox: Sandbox, definition: string, settings = ''): string {
  sandbox.write(
    'demo.cjs',
    `const fs = require('node:fs');
    const kit = require(${JSON.stringify(path.join(PROJECT_ROOT, 'dist', 'kit.cjs'))});
    const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
    const go = kit.command({ summary: 'Go', ${definition} });
    kit.program({ name: 'demo', version: '1', summary: 'A demo', commands: { go }, ${settings} }).main();`,
  );
  return sandbox.resolvePath('demo.cjs');
}
