/** Decodes `_xHHHH_`, with which a workbook escapes the characters that XML cannot hold. */
export function decodeCharacterEscapes(text: string): string {
  if (!text.includes('_x')) return text;
  return text.replace(/_x([\da-fA-F]{4})_/g, (_, unit) =>
    String.fromCharCode(Number.parseInt(unit, 16)),
  );
}

/** Concatenates the runs of a shared or inline string, without its phonetic guides. */
export class RichTextBuilder {
  private text = '';
  private isPhonetic = false;

  openElement(name: string): void {
    if (name === 'rPh') this.isPhonetic = true;
  }

  closeElement(name: string, text: string): void {
    if (name === 'rPh') this.isPhonetic = false;
    else if (name === 't' && !this.isPhonetic) this.text += decodeCharacterEscapes(text);
  }

  /** Returns the text as JSON, and starts the next string. */
  flushJson(): string {
    const json = JSON.stringify(this.text);
    this.text = '';
    return json;
  }
}
