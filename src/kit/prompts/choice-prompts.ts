/** Maps the choices of inquirer's prompts, whose values have any type, to and from answer text. */

import { stripVTControlCharacters } from 'node:util';
import { type AdaptedPrompt, InvalidAnswer } from '../adapter/adapted-prompt.ts';
import type { NamedChoice } from '../define/prompt-definitions.ts';
import {
  type CheckboxChoice,
  type CheckboxConfig,
  type CheckedChoice,
  type ExpandConfig,
  type RawlistConfig,
  type SearchConfig,
  Separator,
} from './prompt-configs.ts';
import { applyValidator } from './scalar-prompts.ts';

/** Choices by the answer text that selects each. */
type ChoiceMap<Value> = Map<string, CheckedChoice<Value>>;

function normalizeItem<Value>(item: unknown): CheckedChoice<Value> {
  const hasValue = typeof item === 'object' && item !== null && 'value' in item;
  const choice = (hasValue ? item : { value: item }) as CheckboxChoice<Value>;
  const { value, name = String(value), short = name, checkedName = name } = choice;
  const { description, disabled = false, checked = false } = choice;
  return { value, name, short, checkedName, description, disabled, checked };
}

/**
 * The answer text of a choice is its value if that is a primitive, and otherwise its name. Repeated
 * text gets a suffix: `#2`, `#3`.
 */
function indexChoices<Value>(items: readonly unknown[]): ChoiceMap<Value> {
  const choices: ChoiceMap<Value> = new Map();
  const lastSuffixByText = new Map<string, number>();
  for (const item of items) {
    if (Separator.isSeparator(item)) continue;
    const choice = normalizeItem<Value>(item);
    const isPrimitive = Object(choice.value) !== choice.value;
    const baseText = isPrimitive ? String(choice.value) : stripVTControlCharacters(choice.name);
    let text = baseText;
    let suffix = lastSuffixByText.get(baseText) ?? 1;
    while (choices.has(text)) text = `${baseText}#${++suffix}`;
    lastSuffixByText.set(baseText, suffix);
    choices.set(text, choice);
  }
  return choices;
}

function listEnabledChoices<Value>(choices: ChoiceMap<Value>): NamedChoice[] {
  return [...choices]
    .filter(([, { disabled }]) => !disabled)
    .map(([text, { name }]) => ({ name: stripVTControlCharacters(name), value: text }));
}

function findAnswerTexts<Value>(
  choices: ChoiceMap<Value>,
  predicate: (choice: CheckedChoice<Value>) => boolean,
): string[] {
  return [...choices].flatMap(([text, choice]) =>
    !choice.disabled && predicate(choice) ? [text] : [],
  );
}

function getEnabledChoice<Value>(choices: ChoiceMap<Value>, text: string): CheckedChoice<Value> {
  const choice = choices.get(text);
  if (choice && !choice.disabled) return choice;
  const enabledTexts = findAnswerTexts(choices, () => true);
  const reason = enabledTexts.length
    ? `expected one of ${enabledTexts.join(', ')}`
    : 'no choices are available';
  throw new InvalidAnswer(reason, { text, choices: enabledTexts });
}

export function adaptListPrompt<Value>(config: RawlistConfig<Value>): AdaptedPrompt<Value> {
  const choices = indexChoices<Value>(config.choices);
  return {
    type: 'list',
    describe: () => ({
      choices: listEnabledChoices(choices),
      default: findAnswerTexts(choices, ({ value }) => value === config.default)[0],
    }),
    parse: ([text]) => getEnabledChoice(choices, text).value,
  };
}

export function adaptExpandPrompt<Value>(config: ExpandConfig<Value>): AdaptedPrompt<Value> {
  const choices = config.choices.flatMap((choice) =>
    Separator.isSeparator(choice)
      ? []
      : [{ ...choice, value: ('value' in choice ? choice.value : choice.name) as Value }],
  );
  const defaultChoice = choices.find(({ key }) => key === config.default);
  return adaptListPrompt({ message: config.message, choices, default: defaultChoice?.value });
}

export function adaptCheckboxPrompt<Value>(config: CheckboxConfig<Value>): AdaptedPrompt<Value[]> {
  const choices = indexChoices<Value>(config.choices);
  return {
    type: 'checkbox',
    describe: () => ({
      choices: listEnabledChoices(choices),
      default: findAnswerTexts(choices, ({ checked }) => checked),
    }),
    async parse(texts) {
      const selected = new Set(
        texts.filter(Boolean).map((text) => getEnabledChoice(choices, text)),
      );
      // A disabled choice cannot be toggled, so it keeps its initial state.
      const selection = [...choices.values()]
        .filter((choice) => (choice.disabled ? choice.checked : selected.has(choice)))
        .map((choice) => ({ ...choice, checked: true }));
      if (config.required && selection.length === 0) {
        throw new InvalidAnswer('expected at least one choice');
      }
      await applyValidator(selection, config.validate);
      return selection.map(({ value }) => value);
    },
  };
}

/**
 * Lists the choices of the initial search term. An answer that is not among them is used as the
 * search term, and must equal one of its results.
 */
export function adaptSearchPrompt<Value>(config: SearchConfig<Value>): AdaptedPrompt<Value> {
  const { signal } = new AbortController();
  const searchChoices = async (term: string | undefined): Promise<ChoiceMap<Value>> =>
    indexChoices(await config.source(term || undefined, { signal }));
  const prompt: AdaptedPrompt<Value> = {
    type: 'list',
    async describe() {
      const choices = listEnabledChoices(await searchChoices(config.initialValue));
      if (choices.length > 0) return { choices };
      // The source needs a search term, so the caller must supply text.
      prompt.type = 'input';
      return {};
    },
    async parse([text]) {
      const initialChoices = await searchChoices(config.initialValue);
      const choices = initialChoices.has(text) ? initialChoices : await searchChoices(text);
      return applyValidator(getEnabledChoice(choices, text).value, config.validate);
    },
  };
  return prompt;
}
