import { formatPlaceholder } from '../argv/serialize-call.ts';
import { normalizeChoice, type Question } from '../define/prompt-definitions.ts';
import { type Call, Failure } from '../failure.ts';
import { createNeedsInputError, type Prompt } from '../interact/needs-input.ts';
import type { CommandRun } from '../run/command-run.ts';

const CONFIRM_CHOICES = [
  { name: 'Yes', value: 'true' },
  { name: 'No', value: 'false' },
];

function getAgentInstruction({ type, name, choices, env }: Prompt): string {
  if (env) return `Ask the human for the secret, set ${env} to it, and run details.argv.`;
  if (type === 'checkbox') {
    return `Run details.argv with --answer ${name}=VALUE once for each choice you want, or with --answer ${name}= for none.`;
  }
  if (choices) return 'Pick one of prompt.choices and run its argv.';
  return `Run details.argv with --answer ${name}=VALUE added, before any --.`;
}

/**
 * Creates the kit's `needs_input` error for the `answer` input, and restates it for `question`.
 * `secretVariable` is the environment variable of a password prompt.
 */
export function createMissingAnswerError(
  run: CommandRun,
  question: Question,
  secretVariable: string | undefined,
): Failure {
  const { type, name, message } = question;
  const assignments = run.invocation.providedInputs.answer as string[];
  const createCall = (text: string): Call => ({
    with: { answer: [...assignments, `${name}=${text}`] },
  });
  const choices = (type === 'confirm' ? CONFIRM_CHOICES : question.choices)
    ?.map(normalizeChoice)
    .map((choice) => ({ ...choice, call: createCall(choice.value) }));
  if (choices?.length === 0)
    return new Failure({ kind: 'not_found', message: `${message} No choices are available.` });

  const answerQuestion = { ...question, type: 'list', name: 'answer', choices } as const;
  const failure = createNeedsInputError(run, [answerQuestion]);
  const listPrompt = failure.documentFields?.prompt as Prompt;
  const prompt: Prompt = {
    ...listPrompt,
    type,
    name,
    valuePrefix: `${name}=`,
    env: secretVariable,
  };
  if (type === 'confirm') {
    for (const choice of prompt.choices ?? []) choice.value = choice.value === 'true';
  }
  const source = secretVariable ? `Set ${secretVariable}` : `Give --answer ${name}=VALUE`;
  return new Failure({
    kind: 'needs_input',
    message: `${message}${/[\p{L}\p{N}]$/u.test(message) ? ':' : ''} ${source}.`,
    agent: getAgentInstruction(prompt),
    retry: failure.retry && (secretVariable ? {} : createCall(formatPlaceholder(name))),
    details: {
      ...failure.details,
      missing: [name],
      choices: prompt.choices?.map(({ value }) => value),
    },
    documentFields: { ...failure.documentFields, prompt, prompts: [prompt] },
  });
}
