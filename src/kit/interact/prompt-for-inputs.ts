import { parseFieldValue, validateValue } from '../argv/field-values.ts';
import { toArray } from '../argv/serialize-call.ts';
import { getCommandFields } from '../define/built-in-options.ts';
import type { Context, Field, Inputs } from '../define/definition-types.ts';
import { normalizeChoice, type Question } from '../define/prompt-definitions.ts';
import { Failure } from '../failure.ts';
import type { CommandRun } from '../run/command-run.ts';
import {
  addSecret,
  assertValidInput,
  confineInput,
  getSuppliedValue,
} from '../run/resolve-inputs.ts';
import { createNeedsInputError } from './needs-input.ts';

function getQuestionType(field: Field): Question['type'] {
  if (field.choices) return field.many ? 'checkbox' : 'list';
  if (field.type === 'flag') return 'confirm';
  return field.secret ? 'password' : 'input';
}

function getChoiceValues({ choices }: Pick<Question, 'choices'>): string[] | undefined {
  return choices?.map((choice) => normalizeChoice(choice).value);
}

function redactQuestion(run: CommandRun, question: Question): Question {
  if (!run.redactor) return question;
  const choices = question.choices
    ?.map(normalizeChoice)
    .map((choice) => ({ ...choice, name: run.redact(choice.name) }));
  return { ...question, message: run.redact(question.message), choices };
}

function assertHasChoices({ type, choices, message }: Question): void {
  if (type === 'list' && !choices?.length)
    throw new Failure({ kind: 'not_found', message: `${message} No choices are available.` });
}

/**
 * Prompts for `question`, and stores the answer in the invocation so that a retry includes it.
 * Returns undefined if the caller cannot prompt.
 */
async function promptForInput(run: CommandRun, field: Field, question: Question): Promise<unknown> {
  const { ask } = run.caller;
  assertHasChoices(question);
  if (!ask) return undefined;
  const parseAnswer = (answer: unknown): unknown => {
    if (typeof answer !== 'string') return answer;
    const value = parseFieldValue(field, answer);
    return field.many ? [value] : value;
  };
  const validateAnswer = (answer: unknown): string | undefined =>
    toArray(parseAnswer(answer))
      .map((item) => validateValue(field, item, getChoiceValues(question)))
      .find(Boolean);
  const isEmptyCheckbox = question.type === 'checkbox' && !question.choices?.length;
  const value = isEmptyCheckbox
    ? []
    : parseAnswer(
        await run.deadline.pauseDuring(ask(redactQuestion(run, question), validateAnswer)),
      );
  if (value === undefined) return undefined;
  if (field.secret) await addSecret(run, value);
  run.invocation.providedInputs[question.name] = value;
  run.inputs[question.name] = value;
  await assertValidInput(question.name, field, value, getChoiceValues(question));
  confineInput(run, question.name, field);
  return value;
}

/** Validates inputs against dynamic choices, and prompts for missing inputs. */
export async function resolveRemainingInputs(run: CommandRun, ctx: Context): Promise<void> {
  const unanswered: Question[] = [];
  const fields = Object.entries(getCommandFields(run.invocation.command));
  // An input with a default is prompted for only if another input requires a prompt.
  const shouldPrompt = fields.some(
    ([name, field]) =>
      field.ask &&
      field.default === undefined &&
      getSuppliedValue(run, name, field)[0] === undefined,
  );
  for (const [name, field] of fields) {
    const [value, label] = getSuppliedValue(run, name, field);
    if (value === undefined && !(field.ask && shouldPrompt)) continue;
    // Dynamic choices may depend on any earlier input, so they wait until all are answered.
    if (typeof field.choices === 'function' && unanswered.length > 0) continue;
    const choices =
      typeof field.choices === 'function'
        ? await field.choices(run.inputs as Inputs, ctx)
        : field.choices;

    if (value !== undefined) {
      await assertValidInput(label, field, value, getChoiceValues({ choices }));
      continue;
    }
    const question = {
      type: getQuestionType(field),
      name,
      message: field.ask ?? '',
      choices,
      code: field.code,
      default: field.secret ? undefined : field.default,
    };
    if ((await promptForInput(run, field, question)) === undefined) unanswered.push(question);
  }
  if (unanswered.length > 0) throw createNeedsInputError(run, unanswered);
}

/** Returns the input that answers `question`. A `password` question makes that input secret. */
function getQuestionField({ invocation }: CommandRun, { name, type }: Question): Field {
  const { command } = invocation;
  const field = getCommandFields(command)[name];
  if (!field) throw new Error(`question.name '${name}' is not an input of the command`);
  if (type !== 'password' || field.secret) return field;
  const secretField = { ...field, secret: true };
  const section = command.positionals?.[name] ? 'positionals' : 'options';
  invocation.command = { ...command, [section]: { ...command[section], [name]: secretField } };
  return secretField;
}

/** Answers the `index`th distinct question of one input. */
function answerQuestion(run: CommandRun, question: Question, index: number): Promise<unknown> {
  const { name, type, message } = question;
  const field = getQuestionField(run, question);
  const [suppliedValue, label] = getSuppliedValue(run, name, field);
  // A repeatable input supplies one value to each question, in order.
  const isSequence = field.many && type !== 'checkbox';
  const earlierAnswers = isSequence ? toArray(suppliedValue) : undefined;
  const supplied = earlierAnswers ? earlierAnswers[index] : index === 0 ? suppliedValue : undefined;
  if (supplied === undefined && !run.caller.ask) {
    if (index > 0 && !isSequence) {
      throw new Error(
        `ctx.ask uses the input '${name}' for a second question: "${message}". Use another input, or set many: true.`,
      );
    }
    assertHasChoices(question);
    throw createNeedsInputError(run, [question], earlierAnswers?.map(String));
  }
  const isTextConfirm = type === 'confirm' && field.type !== 'flag';
  const answerField: Field = {
    ...field,
    many: field.many && !isSequence,
    ...(isTextConfirm && { type: 'flag' }),
  };
  const getAnswer = async (): Promise<unknown> => {
    let value: unknown =
      isTextConfirm && supplied !== undefined
        ? parseFieldValue(answerField, String(supplied))
        : supplied;
    if (value === undefined) {
      value = await promptForInput(run, answerField, question);
      if (value === undefined)
        throw createNeedsInputError(run, [question], earlierAnswers?.map(String));
      const storedValue = isTextConfirm ? String(value) : value;
      run.inputs[name] = earlierAnswers ? [...earlierAnswers, storedValue] : storedValue;
      run.invocation.providedInputs[name] = run.inputs[name];
    } else {
      if (field.secret) await addSecret(run, value);
      await assertValidInput(label, answerField, value, getChoiceValues(question));
    }
    return type === 'checkbox' || type === 'confirm' ? value : String(value);
  };
  return getAnswer();
}

/**
 * Implements `ctx.ask`. Returns the supplied input or the prompt's answer, or throws `needs_input`.
 * The error is thrown synchronously, so that it also stops a handler that omits `await`. Only an
 * identical question reuses an answer.
 */
export function askQuestion(run: CommandRun, question: Question): Promise<unknown> {
  const asked = run.askedQuestions.get(question.name) ?? [];
  const key = JSON.stringify([question.type, question.message, getChoiceValues(question)]);
  const earlier = asked.find((entry) => entry.key === key);
  if (earlier) return earlier.answer;
  const answer = answerQuestion(run, question, asked.length);
  run.askedQuestions.set(question.name, [...asked, { key, answer }]);
  return answer;
}
