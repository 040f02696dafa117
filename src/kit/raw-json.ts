const RAW_JSON_BRAND = Symbol.for('bifocal.RawJson');

/**
 * JSON text that is printed verbatim in a result, such as a number that a double cannot represent.
 */
export class RawJson {
  constructor(readonly text: string) {}

  get [RAW_JSON_BRAND](): true {
    return true;
  }

  toString(): string {
    return this.text;
  }

  /** Used by `JSON.stringify`, and may lose precision. The kit prints `text` instead. */
  toJSON(): unknown {
    return JSON.parse(this.text);
  }
}

/** Unlike `instanceof`, also recognizes a `RawJson` created by another copy of the kit. */
export function isRawJson(value: unknown): value is RawJson {
  return typeof value === 'object' && value !== null && RAW_JSON_BRAND in value;
}
