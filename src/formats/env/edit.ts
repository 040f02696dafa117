import { createUnwritableFault, type EditorFactory } from '../format.ts';
import { KeyValueEditor } from '../shared/editing/key-value-editor.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';
import { describeExpansions } from './parse.ts';

const UNQUOTED_VALUE = /^[\p{L}\p{N}_@%+=:,./-]*$/u;
/** Special inside double quotes in a shell, Node or dotenv, with no escape common to all three. */
const DOUBLE_QUOTE_SYNTAX = /["`]|\\(?:[nrt\\$\n]|$)|\$(?![\s']|$)/;
const SHELL_NAME = /^[A-Za-z_]\w*$/;
const DOTENV_NAME = /^[\w.-]+$/;

/** Writes only text that a POSIX shell and Node's `--env-file` both read back unchanged. */
class EnvEditor extends KeyValueEditor {
  protected readonly defaultSeparator = '=';
  protected readonly commentLine = /^[ \t]*#/;
  private hasOnlyShellNames: boolean | undefined;

  /** Returns true if a shell expands the node, so that setting the same text changes it. */
  isAmbiguousLiteral(node: SourceNode): boolean {
    return node !== this.root && describeExpansions(this.getSourceText(node)) !== undefined;
  }

  protected formatValue(text: string, replacedNode: SourceNode | undefined): string {
    if (text.includes('\r'))
      throw createUnwritableFault('A .env value cannot contain a carriage return');
    const previousLiteral = replacedNode ? this.getSourceText(replacedNode) : '';
    if (!/^["']/.test(previousLiteral) && UNQUOTED_VALUE.test(text)) return text;
    const hasSingleQuote = text.includes("'");
    const canDoubleQuote = !DOUBLE_QUOTE_SYNTAX.test(text);
    if (hasSingleQuote && !canDoubleQuote) {
      throw createUnwritableFault(
        'A .env value cannot contain \' together with ", `, $ or a backslash escape',
        'A shell and Node have no common quoting for it. Encode the value, for example as Base64.',
      );
    }
    const quote = canDoubleQuote && (hasSingleQuote || previousLiteral[0] === '"') ? '"' : "'";
    return quote + text.replaceAll('\n', this.layout.lineBreak) + quote;
  }

  /** A shell allows no space around `=`. */
  protected override detectSeparator(): string {
    return this.defaultSeparator;
  }

  protected override formatLinePrefix(templateNode: SourceNode | undefined): string {
    const keyStart = templateNode?.span.keyStart ?? 0;
    return this.source.slice(this.layout.findLineStart(keyStart), keyStart);
  }

  /** Accepts a non-shell `name` such as `app.port` only if the file already contains one. */
  protected formatKey(name: string): string {
    if (SHELL_NAME.test(name)) return name;
    this.hasOnlyShellNames ??= this.root.children.every(({ key = '' }) => SHELL_NAME.test(key));
    if (!this.hasOnlyShellNames && DOTENV_NAME.test(name)) return name;
    throw createUnwritableFault(
      `${JSON.stringify(name)} is not a valid variable name in a .env file`,
      'A name has ASCII letters, digits and underscores, and does not start with a digit.',
    );
  }
}

export const createEditor: EditorFactory = (reader) => new EnvEditor(reader);
