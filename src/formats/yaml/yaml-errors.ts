/** Creates YAML syntax errors, with a hint if the line shows a common cause. */
import { type Diagnostic, Fault } from '../../errors.ts';
import { StringLineIndex } from '../shared/transcript/string-scanning.ts';

export const TAB_HINT = 'Indent with spaces: YAML does not allow tabs in indentation.';
export const COLUMN_HINT = 'All entries of a mapping or sequence must start in the same column.';
export const COLON_HINT = 'A key must be followed by a colon and a space.';
export const ESCAPE_HINT =
  'A backslash starts an escape sequence inside double quotes: use single quotes, or write \\\\.';
const CONTEXT_LENGTH = 500;

/** Returns the hint for an error inside or after the quote or bracket at `openOffset`. */
export function getUnclosedHint(source: string, openOffset: number): string {
  const { line, col } = new StringLineIndex(source).getPosition(openOffset);
  return `Check for a quote or bracket that is never closed: ${source[openOffset]} opens at line ${line}, column ${col}.`;
}

/** `defaultHint` applies unless the line of `offset` shows a more specific cause. */
export function createSyntaxDiagnostic(
  source: string,
  message: string,
  offset: number,
  defaultHint?: string,
): Diagnostic {
  const textBefore =
    source
      .slice(Math.max(0, offset - CONTEXT_LENGTH), offset)
      .split(/[\r\n]/)
      .at(-1) ?? '';
  const [textAfter] = source.slice(offset, offset + CONTEXT_LENGTH).split(/[\r\n]/, 1);
  const hint = findLineHint(textBefore, textAfter) ?? defaultHint;
  return { code: 'unexpected', message, offset, hint };
}

function findLineHint(textBefore: string, textAfter: string): string | undefined {
  const line = textBefore + textAfter;
  if (/^(?:<{7}|={7}|>{7})/.test(line)) return 'Resolve the merge conflict in the file.';
  if (/^ *\t/.test(line)) return TAB_HINT;
  if (/\{\{|\{%/.test(line)) return 'If this is a template, render it first, or quote the value.';
  if (textAfter.startsWith(':') && textBefore.includes(': '))
    return 'Quote a value that contains ": ".';
  return undefined;
}

export function createAliasError(name: string, isCircular: boolean, offset: number): Fault {
  if (isCircular) {
    const message = `The alias *${name} is inside its own anchor, which makes the value circular`;
    return new Fault({ code: 'circular_alias', message, offset });
  }
  return new Fault({
    code: 'unknown_alias',
    message: `Anchor &${name} is not defined before this alias in its document`,
    hint: 'If the value is a string that starts with *, quote it.',
    offset,
  });
}
