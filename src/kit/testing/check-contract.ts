import { parseArguments, resolveRoute } from '../argv/parse-arguments.ts';
import { quoteShellWord } from '../argv/serialize-call.ts';
import { createArgumentFailure } from '../argv/usage-errors.ts';
import { getCommandFields } from '../define/built-in-options.ts';
import { listCommands } from '../define/command-lookup.ts';
import { isGroup } from '../define/define-command.ts';
import type { Command, Inputs, Program } from '../define/definition-types.ts';
import { loadSchema } from '../define/handler-result.ts';
import type { Environment } from '../define/runtime-types.ts';
import type { Prompt } from '../interact/needs-input.ts';
import { getErrorKinds, getOutputFormats } from '../present/describe-command.ts';
import { toFailure } from '../run/describe-failure.ts';
import type { ErrorDocument } from '../run/invocation.ts';
import { type InvokeResult, invoke } from '../run/invoke.ts';
import { assertValidInput } from '../run/resolve-inputs.ts';
import { checkChoices } from './check-choices.ts';
import { checkDefinition } from './check-definition.ts';

export interface ContractSettings {
  /** Argument lists to run in order, before the examples of read-only commands. */
  calls?: readonly (readonly string[])[];
}

interface RunEnvironment {
  cwd: string;
  env: Environment;
}

/** Parses and validates `args`. Throws the same usage errors as the command line. */
async function parseCall(
  program: Program,
  args: readonly string[],
): Promise<[string, Command, Inputs]> {
  const commandRoute = resolveRoute(program, args);
  const { providedInputs, argumentError } = parseArguments(commandRoute);
  if (argumentError || isGroup(commandRoute.entry))
    throw createArgumentFailure(program, commandRoute, argumentError);
  for (const [name, field] of Object.entries(getCommandFields(commandRoute.entry))) {
    if (providedInputs[name] !== undefined)
      await assertValidInput(name, field, providedInputs[name]);
  }
  return [commandRoute.name, commandRoute.entry, providedInputs as Inputs];
}

async function* checkResult(
  command: Command,
  { form, output }: InvokeResult,
): AsyncIterable<string> {
  if (command.output && !getOutputFormats(command).includes(form))
    yield `'${form}' is not among its forms`;
  if (form === 'text') return;
  if (!command.output) return yield 'it returns JSON but has no output schema';
  const schema = await loadSchema(command.output);
  for (const document of form === 'json' ? [output] : output.split('\n').slice(0, -1)) {
    const { issues = [] } = await schema['~standard'].validate(JSON.parse(document));
    for (const { message, path = [] } of issues) {
      const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
      yield `the result violates its schema at .${keys.join('.')}: ${message}`;
    }
  }
}

async function* checkFailure(
  program: Program,
  command: Command,
  { error, prompt }: ErrorDocument,
): AsyncIterable<string> {
  const { type, name = '' } = (prompt ?? {}) as Partial<Prompt>;
  if (type === 'password' && !getCommandFields(command)[name]?.secret)
    yield `'${name}' answers a password prompt, but is not marked secret`;
  if (error.kind === 'internal') yield `it failed with an internal error: ${error.message}`;
  if (!getErrorKinds(command).includes(error.kind)) yield `'${error.kind}' is not among its errors`;
  // The retry of `needs_input` has a placeholder, which is not a valid value.
  if (!error.retryArgv || error.kind === 'needs_input') return;
  try {
    await parseCall(program, error.retryArgv.slice(1));
  } catch (retryError) {
    yield `its retry is invalid: ${toFailure(retryError).message}`;
  }
}

async function* checkCall(
  program: Program,
  args: readonly string[],
  environment: RunEnvironment | undefined,
): AsyncIterable<string> {
  try {
    const [name, command, inputs] = await parseCall(program, args);
    if (!environment) return;
    const result = await invoke(program, name, inputs, {
      ...environment,
      globals: { verbose: true },
    });
    if (result.failure) yield* checkFailure(program, command, result.failure);
    else if (!inputs.dryRun) yield* checkResult(command, result);
  } catch (error) {
    yield toFailure(error).message;
  }
}

/** Runs `checkChoices` as the handler of a command, which supplies its `ctx`. */
async function* checkDynamicChoices(
  program: Program,
  command: Command,
  environment: RunEnvironment,
): AsyncIterable<string> {
  const probe: Command = {
    summary: 'Check choices',
    readOnly: true,
    run: (_inputs, ctx) => checkChoices(command, ctx),
  };
  const commands = { ...program.commands, 'check-choices': probe };
  const { failure, output } = await invoke(
    { ...program, commands },
    'check-choices',
    {},
    environment,
  );
  yield* failure
    ? [`its choices failed: ${failure.error.message}`]
    : (JSON.parse(output) as string[]);
}

/**
 * Returns the contract violations of `program`. Examples of commands that are not `readOnly` are
 * parsed but not run.
 */
export async function checkContract(
  program: Program,
  { calls = [] }: ContractSettings,
  environment: RunEnvironment,
): Promise<string[]> {
  const violations: string[] = [];
  const addViolations = async (
    words: readonly string[],
    messages: Iterable<string> | AsyncIterable<string>,
  ): Promise<void> => {
    const commandLine = [program.name, ...words].map(quoteShellWord).join(' ');
    for await (const message of messages) violations.push(`${commandLine}: ${message}`);
  };
  for (const args of calls) await addViolations(args, checkCall(program, args, environment));
  for (const [name, command] of listCommands(program)) {
    const words = name ? name.split(' ') : [];
    await addViolations(words, checkDefinition(program, command));
    await addViolations(words, checkDynamicChoices(program, command, environment));
    for (const example of command.examples ?? []) {
      const args = [...words, ...example.args];
      await addViolations(
        args,
        checkCall(program, args, command.readOnly ? environment : undefined),
      );
    }
  }
  return violations;
}
