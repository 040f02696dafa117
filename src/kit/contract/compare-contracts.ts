import { findSchemaBreaks, hasField } from './compare-schemas.ts';
import type {
  BreakingChange,
  StoredCommand,
  StoredContract,
  StoredInput,
} from './contract-file.ts';

function isRequired(input: StoredInput): boolean {
  return input.required || (input.ask !== undefined && input.default === undefined);
}

function findRemoved(before: readonly string[] = [], after: readonly string[] = []): string[] {
  return before.filter((item) => !after.includes(item));
}

function* findRangeChanges(before: StoredInput, after: StoredInput): Iterable<string> {
  const { min = Number.NEGATIVE_INFINITY, max = Number.POSITIVE_INFINITY } = before;
  if (after.min !== undefined && after.min > min) yield `now has a minimum of ${after.min}`;
  if (after.max !== undefined && after.max < max) yield `now has a maximum of ${after.max}`;
  if (!after.choices) return;
  if (!before.choices) yield `now accepts only ${after.choices.join(', ')}`;
  for (const choice of findRemoved(before.choices, after.choices))
    yield `no longer accepts '${choice}'`;
}

function* findInputChanges(before: StoredInput, after: StoredInput): Iterable<string> {
  const isWidened = before.type === 'choice' && after.type === 'string';
  if (before.type !== after.type && !isWidened)
    yield `changed type from ${before.type} to ${after.type}`;
  if (isRequired(after) && !isRequired(before)) yield 'is now required';
  if (before.many && !after.many) yield 'no longer accepts several values';
  if (before.short && before.short !== after.short) yield `is no longer -${before.short}`;
  if (before.env && before.env !== after.env) yield `is no longer read from ${before.env}`;
  const [oldDefault, newDefault] = [before, after].map((input) =>
    JSON.stringify(input.default ?? (input.type === 'flag' ? false : undefined)),
  );
  if (oldDefault !== undefined && oldDefault !== newDefault)
    yield `changed its default from ${oldDefault} to ${newDefault ?? 'none'}`;
  yield* findRangeChanges(before, after);
}

/** Compares names for positionals too, because they are the parameter names of MCP tools. */
function* findInputBreaks(
  inputKind: 'option' | 'argument',
  before: StoredInput[],
  after: StoredInput[],
): Iterable<string> {
  for (const [index, oldInput] of before.entries()) {
    const label = `The ${inputKind} ${oldInput.spelling}`;
    const newInput = after.find(({ name }) => name === oldInput.name);
    if (!newInput) yield `${label} was removed or renamed.`;
    else if (inputKind === 'argument' && newInput !== after[index]) yield `${label} has moved.`;
    else for (const change of findInputChanges(oldInput, newInput)) yield `${label} ${change}.`;
  }
  for (const newInput of after) {
    const isNew = !before.some(({ name }) => name === newInput.name);
    if (isNew && isRequired(newInput))
      yield `The new ${inputKind} ${newInput.spelling} is required.`;
  }
}

function* findCommandBreaks(before: StoredCommand, after?: StoredCommand): Iterable<string> {
  if (!after) return yield 'The command was removed or renamed.';
  yield* findInputBreaks('argument', before.positionals, after.positionals);
  yield* findInputBreaks('option', before.options, after.options);
  if (before.readOnly && !after.readOnly) yield 'The command is no longer read-only.';
  if (after.terminal && !before.terminal) yield 'The command now needs a terminal.';
  for (const kind of ['needs_approval', 'needs_login']) {
    if (kind in after.errors && !(kind in before.errors))
      yield `The command can now fail with ${kind}.`;
  }
  for (const form of findRemoved(before.forms, after.forms))
    yield `The result is no longer ${form}.`;
  for (const path of findRemoved(after.detail, before.detail)) {
    if (before.output && hasField(before.output, path)) {
      yield `The field .${path} now needs --verbose.`;
    }
  }
  if (before.output) yield* findSchemaBreaks(before.output, after.output ?? {}, 'the result');
}

function* findGlobalBreaks(before: StoredContract, after: StoredContract): Iterable<string> {
  const { errors, statuses } = after.convention;
  if (before.convention.errors !== errors) yield `Errors now go to ${errors}.`;
  for (const [kind, status] of Object.entries(before.convention.statuses)) {
    if (statuses[kind] !== status) {
      yield `The status of ${kind} changed from ${status} to ${statuses[kind] ?? 'none'}.`;
    }
  }
  yield* findInputBreaks('option', before.globalOptions, after.globalOptions);
  for (const [name, schema] of Object.entries(before.schemas)) {
    yield* findSchemaBreaks(schema, after.schemas[name] ?? {}, `the ${name} document`);
  }
}

/** Compares the exit statuses of one command in `before` that differ from its convention's. */
function* findStatusBreaks(
  { errors }: StoredCommand,
  before: StoredContract,
  after: StoredContract,
): Iterable<string> {
  for (const [kind, status] of Object.entries(errors)) {
    const newStatus = after.convention.statuses[kind];
    if (status !== newStatus && status !== before.convention.statuses[kind]) {
      yield `The status of ${kind} changed from ${status} to ${newStatus ?? 'none'}.`;
    }
  }
}

/** Returns the changes in `after` that can break a caller written against `before`. */
export function findBreakingChanges(
  before: StoredContract,
  after: StoredContract,
): BreakingChange[] {
  const breaks: BreakingChange[] = [];
  for (const message of findGlobalBreaks(before, after)) breaks.push({ command: null, message });
  for (const [command, oldCommand] of Object.entries(before.commands)) {
    const messages = [
      ...findCommandBreaks(oldCommand, after.commands[command]),
      ...findStatusBreaks(oldCommand, before, after),
    ];
    for (const message of messages) breaks.push({ command, message });
  }
  return breaks;
}
