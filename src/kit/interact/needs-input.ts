import { formatPlaceholder, getInputLabel, serializeCall } from '../argv/serialize-call.ts';
import { getCommandFields } from '../define/built-in-options.ts';
import { normalizeChoice, type Question } from '../define/prompt-definitions.ts';
import { type Call, Failure } from '../failure.ts';
import type { CommandRun } from '../run/command-run.ts';
import { listSecretInstructions } from '../run/describe-failure.ts';
import type { Invocation } from '../run/invocation.ts';

interface PromptChoice {
  name: string;
  value: string | boolean;
  /**
   * The complete call that selects this choice, as a shell command line. `argv` is its array form.
   */
  command: string;
  argv: string[];
}

/** A question as it is printed in program mode. */
export interface Prompt extends Pick<Question, 'type' | 'name' | 'message' | 'default'> {
  choices?: PromptChoice[];
  /** The option that supplies the answer, or null if the input is a positional. */
  flag: string | null;
  /** The text that precedes the answer in the value of `flag`: `role=` for `--answer role=admin`. */
  valuePrefix?: string;
  /** The environment variable that can also supply the answer. */
  env?: string;
}

const CONFIRM_CHOICES = [
  { name: 'Yes', value: true },
  { name: 'No', value: false },
];

function createPrompt(
  invocation: Invocation,
  question: Question,
  earlierAnswers?: string[],
): Prompt {
  const { type, name, message, choices } = question;
  const { command } = invocation;
  const namedChoices: { name: string; value: string | boolean; call?: Call }[] | undefined =
    type === 'confirm' ? CONFIRM_CHOICES : choices?.map(normalizeChoice);
  return {
    type,
    name,
    message,
    default: type === 'password' ? undefined : question.default,
    choices: namedChoices?.map((choice) => {
      const answer = {
        [name]: earlierAnswers ? [...earlierAnswers, String(choice.value)] : choice.value,
      };
      const { line, argv } = serializeCall(invocation, choice.call ?? { with: answer });
      return { name: choice.name, value: choice.value, command: line, argv };
    }),
    flag: command.positionals?.[name] ? null : getInputLabel(command, name),
    env: getCommandFields(command)[name]?.env,
  };
}

function getAgentInstruction({ type, flag, choices, env }: Prompt): string {
  if (type === 'checkbox') {
    return `Run details.argv with ${flag} once for each choice you want, or with ${flag} '' for none.`;
  }
  if (choices) return 'Pick one of prompt.choices and run its argv.';
  if (type === 'password' && env)
    return `Ask the human for the secret, then run details.argv with it in the environment variable ${env}.`;
  const instructionStart = type === 'password' ? 'Ask the human for the secret, then run' : 'Run';
  return `${instructionStart} details.argv with ${flag ? `${flag} and ` : ''}the answer added.`;
}

/**
 * Returns the call with a placeholder for the answer, and for each secret argument that it must
 * repeat. A secret that has an environment variable is never an argument.
 */
function createPlaceholderRetry(
  { command, providedInputs }: Invocation,
  answerName: string,
  earlierAnswers: string[] = [],
): Call {
  const placeholders = Object.entries(getCommandFields(command))
    .filter(([name, { secret, env }]) =>
      secret ? !env && (name === answerName || name in providedInputs) : name === answerName,
    )
    .map(([name, { secret }]) => {
      const placeholder = formatPlaceholder(name);
      return [
        name,
        secret || earlierAnswers.length === 0 ? placeholder : [...earlierAnswers, placeholder],
      ];
    });
  return { with: Object.fromEntries(placeholders) };
}

/**
 * Creates the error that replaces prompts in program mode. No call can succeed without an answer,
 * so it has a `retry`, with a placeholder, only if the convention has `errorGuidance`.
 * `earlierAnswers` are the values that a repeatable input has supplied to earlier questions.
 */
export function createNeedsInputError(
  { invocation }: CommandRun,
  questions: readonly Question[],
  earlierAnswers?: string[],
): Failure {
  const prompts = questions.map((question) => createPrompt(invocation, question, earlierAnswers));
  const [question, prompt] = [questions[0] as Question, prompts[0] as Prompt];
  const fields = getCommandFields(invocation.command);
  const publicInputs = Object.entries(invocation.providedInputs).filter(
    ([name]) => !fields[name]?.secret,
  );
  const omitted = Object.keys(invocation.providedInputs).filter((name) => fields[name]?.secret);
  const commandMetadata = { command: invocation.name.replaceAll(' ', ':') };
  const { argv } = serializeCall(invocation, {});
  const choices = prompt.choices?.map(({ value }) => value);
  const missing = questions
    .map(({ name }) => name)
    .filter((name) => name === question.name || fields[name]?.default === undefined);
  const labels = missing.map((name) => getInputLabel(invocation.command, name));
  return new Failure({
    kind: 'needs_input',
    code: question.code,
    message: `${question.message} Give ${labels.join(', ')}.`,
    facts: question.facts,
    retry: invocation.program.convention.errorGuidance
      ? createPlaceholderRetry(invocation, question.name, earlierAnswers)
      : undefined,
    agent: [
      getAgentInstruction(prompt),
      ...listSecretInstructions(invocation),
      ...(argv.includes('--') ? ['Options go before the --.'] : []),
    ].join(' '),
    details: { missing, choices, argv, omitted: omitted.length > 0 ? omitted : undefined },
    documentFields: {
      prompt,
      prompts,
      metadata: { ...commandMetadata, ...Object.fromEntries(publicInputs), ...commandMetadata },
    },
  });
}
