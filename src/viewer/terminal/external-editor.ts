import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Environment, Failure } from 'bifocal/kit';
import type { SignalOverride } from './terminal.ts';

/**
 * Ignored while the editor runs. The terminal sends these signals to the whole process group
 * (Ctrl-G in Emacs is SIGINT), and exiting would terminate the editor.
 */
export const EDITOR_SIGNAL_OVERRIDE: SignalOverride = {
  signals: ['SIGINT', 'SIGQUIT'],
  onSignal() {},
};

/** Editors that accept `FILE:LINE:COL`, with the flags they need. All others get `+LINE FILE`. */
const POSITION_SUFFIX_EDITORS: ReadonlyArray<readonly [RegExp, readonly string[]]> = [
  [/\b(?:code|code-insiders|codium|cursor)\b/, ['--goto']],
  [/\b(?:subl|zed|hx|helix)\b/, []],
];

/** `path` must be absolute, so that no editor parses it as an option. */
export async function runEditor(
  { path, line, col }: { path: string; line: number; col: number },
  env: Environment,
  keyboardFd: number,
): Promise<void> {
  const editor = env.VISUAL || env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
  const flags = POSITION_SUFFIX_EDITORS.find(([name]) => name.test(editor))?.[1];
  const fileArgs = flags ? [...flags, `${path}:${line}:${col}`] : [`+${line}`, path];
  // As in git, the variable is a shell command. The file name is a separate argument.
  const [command, ...args] =
    process.platform === 'win32'
      ? [editor, path]
      : ['/bin/sh', '-c', `${editor} "$@"`, editor, ...fileArgs];
  const child = spawn(command, args, { env, stdio: [keyboardFd, 1, 1] });
  const [status] = await once(child, 'exit').catch(() => [127]);
  if (status === 0) return;
  const reason =
    status === 127 ? 'was not found. Set VISUAL or EDITOR' : `exited with status ${status}`;
  throw new Failure({ kind: 'failed', message: `Editor "${editor}" ${reason}.` });
}
