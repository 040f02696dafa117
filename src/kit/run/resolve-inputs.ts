import { parseFieldValue, validateValue } from '../argv/field-values.ts';
import type { InputRecord } from '../argv/parse-arguments.ts';
import { getInputLabel, toArray } from '../argv/serialize-call.ts';
import { getCommandFields } from '../define/built-in-options.ts';
import type { Field } from '../define/definition-types.ts';
import { createUsageError } from '../failure.ts';
import type { CommandRun } from './command-run.ts';

/**
 * Throws a usage error unless `value`, or each of its items if `field.many` is set, is valid for
 * `field`.
 */
export async function assertValidInput(
  label: string,
  field: Field,
  value: unknown,
  choices?: readonly string[],
): Promise<void> {
  for (const item of field.many ? toArray(value) : [value]) {
    const reason = validateValue(field, item, choices);
    if (reason === undefined) continue;
    const { createInvalidValueError } = await import('../argv/usage-errors.ts');
    throw createInvalidValueError(label, field, item, reason, choices);
  }
}

/** Returns the value that the handler receives if the input is not set. */
function getDefaultValue(field: Field): unknown {
  if (field.many) return toArray(field.default);
  return field.default ?? (field.type === 'flag' ? false : undefined);
}

/**
 * Returns the value of input `name` from the call or else the environment, and the label of its
 * source.
 */
export function getSuppliedValue(
  run: CommandRun,
  name: string,
  field: Field,
): [unknown, label: string] {
  const { providedInputs, command } = run.invocation;
  const value = providedInputs[name];
  const variableValue = field.env && run.caller.env[field.env];
  if (value === undefined && field.env && variableValue) {
    const parts = field.many ? variableValue.split(',') : [variableValue];
    const values = parts.map((part) => parseFieldValue(field, part));
    return [field.many ? values : values[0], field.env];
  }
  const label = getInputLabel(command, name);
  if (!field.many || value === undefined) return [value, label];
  // An empty argument represents an empty checkbox selection.
  return [toArray(value).filter((item) => item !== '' || !field.ask), label];
}

/** Applies the caller's path confinement to a `path` input, regardless of the value's source. */
export function confineInput(run: CommandRun, name: string, field: Field): void {
  if (field.path) for (const path of toArray(run.inputs[name])) run.caller.confine?.(String(path));
}

/** Redacts `value`, or each of its items, from all later output of `run`. */
export async function addSecret(run: CommandRun, value: unknown): Promise<void> {
  if (value === undefined || typeof value === 'boolean') return;
  const { Redactor } = await import('./redactor.ts');
  run.redactor ??= new Redactor();
  for (const item of toArray(value)) run.redactor.addSecret(String(item));
}

/**
 * Fills `run.inputs`. Returns true if an input still needs a prompt or validation against dynamic
 * choices.
 */
export async function resolveInputs(run: CommandRun): Promise<boolean> {
  const { command, providedInputs } = run.invocation;
  const fields = getCommandFields(command);
  const unknownName = Object.keys(providedInputs).find((name) => !Object.hasOwn(fields, name));
  if (unknownName) throw createUsageError('unknown_option', `Unknown input '${unknownName}'.`);
  for (const [name, field] of Object.entries(fields)) {
    if (!field.secret) continue;
    await addSecret(run, getSuppliedValue(run, name, field)[0] ?? field.default);
    // An argument overrides the variable, which the handler and its children can still print.
    if (field.env) await addSecret(run, run.caller.env[field.env]);
  }
  const environmentInputs: InputRecord = {};
  run.invocation.environmentInputs = environmentInputs;
  let hasUnresolvedInputs = false;
  for (const [name, field] of Object.entries(fields)) {
    const [value, label] = getSuppliedValue(run, name, field);
    run.inputs[name] = value ?? getDefaultValue(field);
    if (value !== undefined) {
      await assertValidInput(label, field, value);
      if (label === field.env) environmentInputs[name] = value;
      hasUnresolvedInputs ||= typeof field.choices === 'function';
    } else if (field.ask) hasUnresolvedInputs ||= field.default === undefined;
    else if (field.required) throw createUsageError('missing_input', `${label} is required.`);
    confineInput(run, name, field);
  }
  return hasUnresolvedInputs;
}
