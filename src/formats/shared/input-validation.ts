import type { ExtensionOffsets, SyntaxExtension } from '../../engine/scanner/scanner-state.ts';
import { type Diagnostic, Fault, type MessageTemplate } from '../../errors.ts';
import type { Format } from '../format.ts';

/**
 * Throws if `prefix`, the start of a file, is a Markdown code fence. Lenient formats would parse
 * the fence as data.
 */
export function rejectCodeFence(prefix: string): void {
  if (!/^```[\w.+-]*[ \t]*[\r\n]/.test(prefix)) return;
  const message = 'The file starts with a Markdown code fence';
  const hint = 'Remove the ``` lines above and below the content.';
  throw new Fault({ code: 'code_fence', message, hint, offset: 0 });
}

/** For `check`: throws if the format requires UTF-8 and the file has another `encoding`. */
export function assertUtf8({ name, requiresUtf8 }: Format, encoding = 'utf-8'): void {
  if (!requiresUtf8 || encoding === 'utf-8') return;
  const message = `The file is in ${encoding.toUpperCase()}, but ${name.toUpperCase()} must be UTF-8`;
  throw new Fault({ code: 'not_utf8', message, hint: 'Save it as UTF-8.', offset: 0 });
}

export function createDuplicateKeyWarning(key: string, offset: number): Diagnostic {
  const message = `Duplicate key ${JSON.stringify(key.slice(0, 80))}: a path selects the last occurrence`;
  return { code: 'duplicate_key', message, offset };
}

const EXTENSION_DIAGNOSTICS: Record<SyntaxExtension, { message: string; hint: MessageTemplate }> = {
  comment: {
    message: 'JSON does not allow comments',
    hint: (formatOption) => `To allow comments, pass ${formatOption('kind', 'jsonc')}.`,
  },
  trailing_comma: {
    message: 'JSON does not allow a trailing comma before a closing bracket',
    hint: (formatOption) => `Remove the last comma, or pass ${formatOption('kind', 'jsonc')}.`,
  },
  non_finite: {
    message: 'JSON does not allow NaN or Infinity',
    hint: (formatOption) => `Write null or a string, or pass ${formatOption('kind', 'json5')}.`,
  },
  several_values: {
    message: 'JSON allows only one top-level value, but a second starts here',
    hint: (formatOption) =>
      `If there is one value on each line, pass ${formatOption('kind', 'jsonl')}.`,
  },
};

/**
 * Throws at the first syntax extension in `extensionOffsets` that is not in `allowedExtensions`.
 */
export function assertStrictJson(
  extensionOffsets: ExtensionOffsets,
  allowedExtensions: readonly SyntaxExtension[] = [],
): void {
  const [first] = (Object.entries(extensionOffsets) as Array<[SyntaxExtension, number]>)
    .filter(([extension]) => !allowedExtensions.includes(extension))
    .sort((left, right) => left[1] - right[1]);
  if (first)
    throw new Fault({ code: first[0], offset: first[1], ...EXTENSION_DIAGNOSTICS[first[0]] });
}
