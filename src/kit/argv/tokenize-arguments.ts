import { toCamelCase, toKebabCase } from '../define/built-in-options.ts';
import type { Field, Fields } from '../define/definition-types.ts';

export interface Operand {
  kind: 'operand';
  index: number;
  text: string;
  /** True if it follows `--`, in which case it cannot be a command name. */
  isLiteral: boolean;
}

export interface OptionToken {
  kind: 'option';
  index: number;
  /** The option as written in argv: `--kind` or `-k`. */
  rawName: string;
  /** Undefined for an unknown option, which is assumed to have no value. */
  name?: string;
  isNegated?: boolean;
  value?: string;
}

export type Token = Operand | OptionToken;

function findLongOption(
  longName: string,
  options: Fields,
): Pick<OptionToken, 'name' | 'isNegated'> {
  const findOptionName = (kebabName: string): string | undefined => {
    const name = toCamelCase(kebabName);
    return Object.hasOwn(options, name) && toKebabCase(name) === kebabName ? name : undefined;
  };
  const name = findOptionName(longName);
  if (name || !longName.startsWith('no-')) return { name };
  const positiveName = findOptionName(longName.slice(3));
  return positiveName && options[positiveName]?.type === 'flag'
    ? { name: positiveName, isNegated: true }
    : {};
}

function isValueOption(field: Field | undefined): boolean {
  return field !== undefined && field.type !== 'flag';
}

/**
 * Tokenizes `argv` like getopt: an option that requires a value consumes the next argument, even if
 * it starts with a dash. Unlike `util.parseArgs`, treats a negative number as an operand.
 */
export function tokenizeArguments(argv: readonly string[], options: Fields): Token[] {
  const tokens: Token[] = [];
  let isLiteral = false;
  for (let nextIndex = 0; nextIndex < argv.length; ) {
    const index = nextIndex++;
    const text = argv[index] as string;
    if (isLiteral || !/^-[^\d.]/.test(text))
      tokens.push({ kind: 'operand', index, text, isLiteral });
    else if (text === '--') isLiteral = true;
    else if (text.startsWith('--')) {
      const equalsIndex = text.indexOf('=');
      const rawName = equalsIndex < 0 ? text : text.slice(0, equalsIndex);
      const option = findLongOption(rawName.slice(2), options);
      let value = equalsIndex < 0 ? undefined : text.slice(equalsIndex + 1);
      if (option.name && isValueOption(options[option.name])) value ??= argv[nextIndex++];
      tokens.push({ kind: 'option', index, rawName, value, ...option });
    } else {
      for (let offset = 1; offset < text.length; offset++) {
        const name = Object.keys(options).find((key) => options[key]?.short === text[offset]);
        const token: OptionToken = { kind: 'option', index, rawName: `-${text[offset]}`, name };
        tokens.push(token);
        if (!name) break;
        if (!isValueOption(options[name])) continue;
        token.value =
          offset + 1 < text.length ? text.slice(offset + 1).replace(/^=/, '') : argv[nextIndex++];
        break;
      }
    }
  }
  return tokens;
}
