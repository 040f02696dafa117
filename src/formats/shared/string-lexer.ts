/** An offset in `source`, with methods that consume text from it. */
export class StringLexer {
  constructor(
    readonly source: string,
    public offset = 0,
  ) {}

  get isAtEnd(): boolean {
    return this.offset >= this.source.length;
  }

  isAt(text: string): boolean {
    return this.source.startsWith(text, this.offset);
  }

  consume(text: string): boolean {
    if (!this.isAt(text)) return false;
    this.offset += text.length;
    return true;
  }

  /** Consumes and returns the match of the sticky `pattern` at `offset`, or '' if there is none. */
  consumePattern(pattern: RegExp): string {
    const start = this.offset;
    pattern.lastIndex = start;
    if (pattern.test(this.source)) this.offset = pattern.lastIndex;
    return this.source.slice(start, this.offset);
  }

  consumeLineBreak(): boolean {
    return this.consume('\n') || this.consume('\r\n');
  }
}
