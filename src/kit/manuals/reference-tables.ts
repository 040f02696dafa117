import type { Program } from '../define/definition-types.ts';
import type { FailureKind } from '../failure.ts';
import type { CommandDescription, InputDescription } from '../present/describe-command.ts';

export interface CommonOptions {
  all: InputDescription[];
  has(option: InputDescription): boolean;
}

/**
 * Finds the options that at least `minCommandCount` commands define identically. A manual documents
 * them once.
 */
export function findCommonOptions(
  commands: readonly CommandDescription[],
  minCommandCount = 4,
): CommonOptions {
  const optionsByDefinition = new Map<string, InputDescription[]>();
  for (const option of commands.flatMap(({ options }) => options)) {
    const key = JSON.stringify(option);
    optionsByDefinition.set(key, [...(optionsByDefinition.get(key) ?? []), option]);
  }
  const common = [...optionsByDefinition.values()].filter(
    (duplicates) => duplicates.length >= minCommandCount,
  );
  return {
    all: common.flatMap((duplicates) => duplicates.slice(0, 1)),
    has: (option) => common.some((duplicates) => duplicates.includes(option)),
  };
}

const ERROR_KIND_DESCRIPTIONS: Readonly<Record<FailureKind, string>> = {
  parse: 'The input is malformed.',
  failed: 'The command ran and failed.',
  usage: 'The arguments are invalid.',
  needs_input: 'A prompt requires an answer.',
  io: 'A file could not be read or written.',
  not_found: 'The requested item does not exist.',
  too_large: 'The input or the result exceeds a limit.',
  timeout: 'The command timed out.',
  needs_approval: 'A person must approve the plan. Nothing has changed.',
  conflict: 'The target already exists or was modified concurrently.',
  pending: 'A wait timed out while the operation was still running.',
  needs_login: 'The caller is not logged in.',
  internal: 'A bug.',
  interrupted: 'A signal was received, or the user declined.',
};

export interface ExitStatus {
  status: number;
  kind: FailureKind;
  description: string;
}

/** Returns the error kinds that any of `commands` can report, sorted by exit status. */
export function listExitStatuses(
  program: Program,
  commands: readonly CommandDescription[],
): ExitStatus[] {
  return (Object.keys(ERROR_KIND_DESCRIPTIONS) as FailureKind[])
    .filter((kind) => commands.some(({ errors }) => kind in errors))
    .map((kind) => ({
      status: program.convention.statuses[kind],
      kind,
      description: ERROR_KIND_DESCRIPTIONS[kind],
    }))
    .sort((left, right) => left.status - right.status);
}

export function getErrorStreamName({ convention }: Program): string {
  return convention.errors === 'stdout' ? 'standard output' : 'standard error';
}
