import type { ChoiceSource, Field, FieldSettings, NumericRange } from './definition-types.ts';
import type { Choice } from './prompt-definitions.ts';

type AlwaysPresent = { required: true } | { default: NonNullable<unknown> } | { ask: string };

type InputType<Value, Settings> = Settings extends { many: true }
  ? Value[]
  : Settings extends AlwaysPresent
    ? Value
    : Value | undefined;

/** Makes a key of `Actual` that is not in `Allowed`, such as a misspelled setting, a type error. */
type NoExtraKeys<Actual, Allowed> = Actual & Record<Exclude<keyof Actual, keyof Allowed>, never>;

type FieldFactory<Value, ExtraSettings = unknown> = <
  const Settings extends FieldSettings<Value> & ExtraSettings,
>(
  settings?: NoExtraKeys<Settings, FieldSettings<Value> & ExtraSettings>,
) => Field<InputType<Value, Settings>>;

/** Defines `--name` and `--no-name`. The value is false unless `default` is set. */
export function flag(settings?: Omit<FieldSettings<boolean>, 'many' | 'path'>): Field<boolean> {
  return { ...settings, type: 'flag' };
}

export const string: FieldFactory<string> = (settings) => ({ ...settings, type: 'string' });

export const integer: FieldFactory<number, NumericRange> = (settings) => ({
  ...settings,
  type: 'integer',
});

/** Defines a size such as `20`, `64KB` or `1G`, parsed to bytes. Units are powers of 1024. */
export const bytes: FieldFactory<number, NumericRange> = (settings) => ({
  ...settings,
  type: 'bytes',
});

/** Defines a duration such as `2.5`, `90s` or `2m`, parsed to seconds. */
export const duration: FieldFactory<number, NumericRange> = (settings) => ({
  ...settings,
  type: 'duration',
});

type ChoiceSettings = FieldSettings<string> & { choices: readonly Choice[] | ChoiceSource };

type ChoiceValue<Choices> = Choices extends readonly Choice<infer Value>[] ? Value : string;

export function choice<const Settings extends ChoiceSettings>(
  settings: NoExtraKeys<Settings, ChoiceSettings>,
): Field<InputType<ChoiceValue<Settings['choices']>, Settings>> {
  return { ...settings, type: 'choice' };
}
