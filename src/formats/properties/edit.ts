import type { DocumentReader, EditorFactory, EditSettings } from '../format.ts';
import { KeyValueEditor } from '../shared/editing/key-value-editor.ts';

const ESCAPES: Readonly<Record<string, string>> = { '\t': 't', '\n': 'n', '\r': 'r', '\f': 'f' };
const NON_ASCII = /\P{ASCII}/u;

class PropertiesEditor extends KeyValueEditor {
  protected readonly defaultSeparator = '=';
  protected readonly commentLine = /^[ \t\f]*[#!]/;
  private readonly unsafeCharacters: RegExp;

  constructor(reader: DocumentReader, { encoding }: EditSettings) {
    super(reader);
    // Java may decode the file as Latin-1, unless one of its values shows that it is UTF-8.
    const hasUtf8Value =
      encoding === undefined &&
      NON_ASCII.test(this.source) &&
      this.root.children.some((entry) => NON_ASCII.test(this.getSourceText(entry)));
    this.unsafeCharacters = hasUtf8Value ? /[\p{Cc}\p{Cs}]/gu : /[^ -~]/g;
  }

  protected formatValue(text: string): string {
    return this.escapeText(text, /\\|^[ =:]/g);
  }

  protected formatKey(key: string): string {
    return this.escapeText(key, /[\\ =:]|^[#!]/g);
  }

  private escapeText(text: string, specialCharacters: RegExp): string {
    return text
      .replace(specialCharacters, '\\$&')
      .replace(
        this.unsafeCharacters,
        (character) =>
          `\\${ESCAPES[character] ?? `u${character.charCodeAt(0).toString(16).padStart(4, '0')}`}`,
      );
  }
}

export const createEditor: EditorFactory = (reader, settings) =>
  new PropertiesEditor(reader, settings);
