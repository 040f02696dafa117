import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';
import { Emulator, type EmulatorOptions } from './emulator.ts';

export const SHOP_JSON = '{\n  "name": "Quay",\n  "it\'s": [1, {"id": 2.50}]\n}\n';

/** Runs `commandLine` in a shell whose PATH has the built `bifocal` and no clipboard program. */
export function startShell(
  commandLine: string,
  files: Parameters<typeof createSandbox>[0] = {},
  options: EmulatorOptions = {},
) {
  const sandbox = createSandbox({ 'shop.json': SHOP_JSON, ...files });
  const binDirectory = path.join(sandbox.home, 'bin');
  fs.mkdirSync(binDirectory);
  fs.writeFileSync(
    path.join(binDirectory, 'bifocal'),
    `#!/bin/sh\nexec '${process.execPath}' '${BIN_PATH}' "$@"\n`,
    { mode: 0o755 },
  );
  for (const tool of ['cat', 'stty']) fs.symlinkSync(`/bin/${tool}`, path.join(binDirectory, tool));
  const env = { ...sandbox.env, PATH: binDirectory, ...options.env };
  const emulator = new Emulator(['/bin/sh', '-c', commandLine], {
    ...options,
    cwd: sandbox.cwd,
    env,
  });
  onTestFinished(() => emulator.stop());
  const runShell = (command: string) =>
    execFileSync('/bin/sh', ['-c', command], { cwd: sandbox.cwd, env, encoding: 'utf8' });
  /** Types `keys`, and waits until the screen shows `expected`. */
  const typeKeys = (keys: string, expected: Parameters<Emulator['waitFor']>[0]): Promise<void> => {
    emulator.sendKeys(keys);
    return emulator.waitFor(expected);
  };
  return { sandbox, emulator, runShell, typeKeys };
}
