import { getStaticChoices } from '../argv/field-values.ts';
import type { Command, Context, Field, Inputs } from '../define/definition-types.ts';
import { normalizeChoice } from '../define/prompt-definitions.ts';
import { type InputValue, isFailure } from '../failure.ts';

/** Returns the value of an input that the caller did not supply, or else a sample answer. */
function getSampleValue(field: Field, choices = getStaticChoices(field)): InputValue | undefined {
  if (field.default !== undefined) return field.default as InputValue;
  const isAlwaysSet = field.ask !== undefined || field.required;
  if (field.many) return isAlwaysSet ? (choices?.slice(0, 1) ?? ['sample']) : [];
  if (field.type === 'flag') return false;
  if (!isAlwaysSet) return undefined;
  return choices?.[0] ?? (field.type === 'string' ? 'sample' : (field.min ?? 1));
}

/**
 * Calls each `choices` function of `command` in order, with the first choice as each earlier answer.
 * Reports a function that reads a later input, or that fails for an input that is not set.
 */
export async function checkChoices(command: Command, ctx: Context): Promise<string[]> {
  const violations = new Set<string>();
  const fields = Object.entries({ ...command.positionals, ...command.options });
  const values: Record<string, InputValue | undefined> = {};
  for (const [index, [name, field]] of fields.entries()) {
    if (typeof field.choices !== 'function') {
      values[name] = getSampleValue(field);
      continue;
    }
    const unsetNames = new Set<string>();
    const inputs: Inputs = new Proxy(values, {
      get(_target, key: string) {
        if (fields.slice(index + 1).some(([laterName, { ask }]) => ask && laterName === key))
          violations.add(`the choices of '${name}' read '${key}', which is prompted for later`);
        else if (Object.hasOwn(values, key) && values[key] === undefined) unsetNames.add(key);
        return values[key];
      },
    });
    let choices: string[] = [];
    let isInvalid: boolean;
    try {
      choices = (await field.choices(inputs, ctx)).map((choice) => normalizeChoice(choice).value);
      isInvalid = choices.some((choice) => choice.includes('undefined'));
    } catch (error) {
      isInvalid = !isFailure(error);
    }
    for (const unsetName of isInvalid ? unsetNames : [])
      violations.add(
        `the choices of '${name}' need '${unsetName}', which has no ask, required or default`,
      );
    // Without a valid answer, later functions would receive inputs that cannot occur.
    if (choices.length === 0 && field.ask && !field.many) break;
    values[name] = getSampleValue(field, choices);
  }
  return [...violations];
}
