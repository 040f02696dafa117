/** Translates faults for the command line: option syntax, retries and agent instructions. */
import type { ErrorObject, Failure } from 'bifocal/kit';
import { type ErrorCode, Fault, type OptionFormatter } from '../../errors.ts';
import { toFailure } from '../../library/library-error.ts';
import type { Entry } from '../../query/entry.ts';

export const formatCliOption: OptionFormatter = (name, value) => {
  const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  if (value === false) return `--no-${flag}`;
  if (value === undefined || value === true) return `--${flag}`;
  return /^[\w.-]+$/.test(String(value)) ? `--${flag} ${value}` : `--${flag} '${value}'`;
};

const AGENT_INSTRUCTIONS: Partial<Record<ErrorCode, string>> = {
  unexpected_value: 'Read the value again, and decide whether the edit still applies.',
  too_many_groups: 'Group by a field with fewer values, or narrow --path with select().',
};

function getAgentInstruction({ code, init }: Fault): string | undefined {
  const mustRepeatInput = init.correction && init.file === '-';
  return mustRepeatInput ? 'Pipe the same input to the retry.' : AGENT_INSTRUCTIONS[code];
}

export function toCliFailure(fault: Fault, agent = getAgentInstruction(fault)): Failure {
  return toFailure(fault, formatCliOption, agent);
}

/** Translates a `Fault`, and returns any other error unchanged. */
export function toCliError(error: unknown): unknown {
  return error instanceof Fault ? toCliFailure(error) : error;
}

/** Lists the keys of the object in which a lookup failed. The error has only the first of them. */
export function listSiblingKeys({ keys, nearest }: ErrorObject): string | undefined {
  if (!Array.isArray(keys) || keys.length === 0 || !nearest) return undefined;
  const { path, length = 0 } = nearest as Entry;
  const names = keys.map((key) => (/^\w+$/.test(key) ? key : JSON.stringify(key)));
  const omission = length > keys.length ? `, and ${length - keys.length} more` : '';
  return `The keys of ${path} are ${names.join(', ')}${omission}.`;
}
