import { closeSync, fstatSync, mkdirSync, openSync, renameSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { toKebabCase } from '../define/built-in-options.ts';
import type { CommandRun } from '../run/command-run.ts';
import type { Outcome } from '../run/invocation.ts';
import { getProgramDirectories } from '../run/program-directories.ts';

/** The log entry of one finished command. It contains names and timings, and no input values. */
export interface CommandLogEntry {
  schemaVersion: 1;
  /** Milliseconds since the Unix epoch. */
  time: number;
  command: string;
  options: string[];
  status: number;
  error?: string;
  /** Milliseconds spent in each phase. */
  phases: Record<string, number>;
}

const MAX_LOG_FILE_BYTES = 1 << 15;

/** Returns the paths of the rotated log file and the current log file. */
export function getCommandLogPaths(stateDirectory: string): [string, string] {
  return [join(stateDirectory, 'commands.old.jsonl'), join(stateDirectory, 'commands.jsonl')];
}

function openForAppend(file: string): number {
  try {
    return openSync(file, 'a', 0o600);
  } catch {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    return openSync(file, 'a', 0o600);
  }
}

export function appendCommandLog(
  { invocation, caller, phases, redactor }: CommandRun,
  outcome: Outcome,
): void {
  const { program, name, command, providedInputs, globals } = invocation;
  // Shell completion runs on every Tab press, and would evict other commands from the log.
  if (!program.commands.doctor || name === 'completions') return;
  const options = Object.keys({ ...providedInputs, ...globals }).filter(
    (key) => !command.positionals?.[key],
  );
  const entry: CommandLogEntry = {
    schemaVersion: 1,
    time: Date.now(),
    command: name,
    options: options.map((option) => `--${toKebabCase(option)}`),
    status: outcome.status,
    error: outcome.failure?.error.kind,
    phases: Object.fromEntries(
      Object.entries(phases).map(([key, time]) => [
        redactor?.redactText(key) ?? key,
        Math.round(time),
      ]),
    ),
  };
  try {
    const [rotatedPath, currentPath] = getCommandLogPaths(
      getProgramDirectories(program.name, caller.env).state,
    );
    const descriptor = openForAppend(currentPath);
    writeSync(descriptor, `${JSON.stringify(entry)}\n`);
    const { size } = fstatSync(descriptor);
    closeSync(descriptor);
    if (size > MAX_LOG_FILE_BYTES) renameSync(currentPath, rotatedPath);
  } catch {
    // An unwritable state directory must not fail the command.
  }
}
