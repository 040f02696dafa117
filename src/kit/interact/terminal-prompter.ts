import { checkbox, confirm, input, password, select } from '@inquirer/prompts';
import { toArray } from '../argv/serialize-call.ts';
import { normalizeChoice, type Question } from '../define/prompt-definitions.ts';
import { Failure } from '../failure.ts';
import { createView, indentLines } from '../present/create-view.ts';
import { escapeLine } from '../present/escape-controls.ts';
import { getOriginalStream } from '../process/capture-output.ts';
import type { Host } from '../run/cli-host.ts';
import { shouldUseColor } from '../run/cli-host.ts';
import type { Prompter } from '../run/invocation.ts';

function showPrompt(
  question: Question,
  validateAnswer: (answer: unknown) => string | undefined,
): Promise<unknown> {
  // Prompts are written to stderr so that a redirected stdout contains only the result.
  const streams = { output: getOriginalStream('stderr') };
  const message = escapeLine(question.message);
  const defaults = toArray(question.default).map(String);
  const choices = (question.choices ?? []).map(normalizeChoice).map(({ name, value }) => ({
    name: escapeLine(name),
    value,
    checked: defaults.includes(value),
  }));
  const validateInput = (answer: unknown): string | true => validateAnswer(answer) ?? true;
  switch (question.type) {
    case 'list':
      return select({ message, choices, default: defaults[0] }, streams);
    case 'checkbox':
      return checkbox(
        {
          message,
          choices,
          validate: (selected) => validateInput(selected.map(({ value }) => value)),
        },
        streams,
      );
    case 'confirm':
      return confirm({ message, default: question.default === true }, streams);
    case 'password':
      return password({ message, mask: true, validate: validateInput }, streams);
    default:
      return input({ message, validate: validateInput, default: defaults[0] }, streams);
  }
}

const askQuestion: NonNullable<Prompter['ask']> = async (question, validateAnswer) => {
  try {
    return await showPrompt(question, validateAnswer);
  } catch (error) {
    if ((error as Error).name !== 'ExitPromptError') throw error;
    throw new Failure({ kind: 'interrupted', message: 'Interrupted.' });
  }
};

export function createTerminalPrompter({ stderr, env }: Host): Prompter {
  return {
    ask: askQuestion,
    async confirm({ message, plan, present }) {
      const view = createView(shouldUseColor('person', stderr, env), stderr.columns);
      const planText = present ? present(view).trimEnd() : indentLines(view.data(plan));
      // The message is printed last, so that a long plan cannot scroll it off the screen.
      stderr.write(`${planText}\n${view.paint.bold(escapeLine(message))}\n`);
      const question = { type: 'confirm', name: 'approve', message: 'Go ahead?' } as const;
      return (await askQuestion(question, () => undefined)) === true;
    },
  };
}
