import { growInt32Array, HASH_SEED, IntHashTable, mixHash } from './int-hash-table.ts';

const LF = 0x0a;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LOWER_N = 0x6e;
/** The upper six bits of a UTF-16 surrogate. */
const HIGH_SURROGATE_BITS = 0x36;
const LOW_SURROGATE_BITS = 0x37;
/** The length of `\u0000`. */
const MAX_ESCAPE_LENGTH = 6;
/** Above this length, two native calls are faster than a loop. */
const MAX_LOOP_COPY_LENGTH = 96;
/** The maximum number of UTF-8 bytes for one UTF-16 code unit. */
const MAX_BYTES_PER_CODE_UNIT = 3;
/** The pool has this many padding bytes, so that a copy can read a whole word at its end. */
export const WORD_SIZE = 4;

export function combineSurrogates(high: number, low: number): number {
  return 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff);
}

/** The concatenated JSON of every scalar and every distinct key, in insertion order. */
export class JsonPool {
  bytes: Buffer;
  length = 0;

  constructor(capacity: number) {
    this.bytes = Buffer.alloc(capacity);
  }

  /** Appends `json`, which must be valid JSON. */
  addJson(json: string): void {
    this.reserve(json.length * MAX_BYTES_PER_CODE_UNIT);
    const end = this.copyPlainAscii(json, this.length);
    this.length = end < 0 ? this.length + this.bytes.write(json, this.length) : end;
  }

  getJson(start: number, end: number): string {
    return this.bytes.toString('utf8', start, end);
  }

  addString(text: string): void {
    this.reserve(MAX_LOOP_COPY_LENGTH + 2);
    const end = this.copyPlainAscii(text, this.length + 1);
    if (end < 0) {
      this.addJson(JSON.stringify(text));
    } else {
      this.bytes[this.length] = this.bytes[end] = QUOTE;
      this.length = end + 1;
    }
  }

  /** Appends the UTF-16 `codes` from `start` to `end` as a JSON string. */
  addCodeUnits(codes: Uint16Array, start: number, end: number): void {
    this.reserve((end - start) * MAX_BYTES_PER_CODE_UNIT + 2);
    this.bytes[this.length++] = QUOTE;
    this.encodeCodeUnits(codes, start, end);
    this.bytes[this.length++] = QUOTE;
  }

  // The `append` methods write a string in parts, between two calls of `appendQuote`.

  appendQuote(): void {
    this.reserve(1);
    this.bytes[this.length++] = QUOTE;
  }

  /** Removes the closing quote of the last string. */
  reopenString(): void {
    this.length--;
  }

  appendCodeUnits(codes: Uint16Array, start: number, end: number): void {
    this.reserve((end - start) * MAX_BYTES_PER_CODE_UNIT);
    this.encodeCodeUnits(codes, start, end);
  }

  appendLineFeeds(count: number): void {
    this.reserve(count * 2);
    for (let index = 0; index < count; index++) {
      this.bytes[this.length++] = BACKSLASH;
      this.bytes[this.length++] = LOWER_N;
    }
  }

  /** Encodes `codePoint` as `JSON.stringify` does, so that equal keys have equal bytes. */
  appendCodePoint(codePoint: number): void {
    this.reserve(MAX_ESCAPE_LENGTH);
    const { bytes } = this;
    if (codePoint === LF) this.appendLineFeeds(1);
    else if (codePoint >= 0x20 && codePoint < 0x80) {
      if (codePoint === QUOTE || codePoint === BACKSLASH) bytes[this.length++] = BACKSLASH;
      bytes[this.length++] = codePoint;
    } else {
      const text = JSON.stringify(String.fromCodePoint(codePoint)).slice(1, -1);
      this.length += bytes.write(text, this.length);
    }
  }

  /** Requires `MAX_BYTES_PER_CODE_UNIT` reserved bytes for each code unit. */
  private encodeCodeUnits(codes: Uint16Array, start: number, end: number): void {
    const { bytes } = this;
    const distance = this.length - start;
    let index = start;
    for (; index < end; index++) {
      const code = codes[index];
      if (code >= 0x80 || code < 0x20 || code === QUOTE || code === BACKSLASH) break;
      bytes[index + distance] = code;
    }
    this.length = index + distance;
    if (index < end) this.encodeMixedCodeUnits(codes, index, end);
  }

  /**
   * Too large for V8 to inline, so the deoptimization at the first character of a rare kind does
   * not discard the code of its callers.
   */
  private encodeMixedCodeUnits(codes: Uint16Array, start: number, end: number): void {
    let { bytes, length } = this;
    for (let index = start; index < end; index++) {
      const code = codes[index];
      if (code >= 0x20 && code < 0x80) {
        if (code === QUOTE || code === BACKSLASH) bytes[length++] = BACKSLASH;
        bytes[length++] = code;
      } else if (code >= 0x80 && code < 0x800) {
        bytes[length++] = 0xc0 | (code >> 6);
        bytes[length++] = 0x80 | (code & 0x3f);
      } else if (code >= 0x800 && (code & 0xf800) !== 0xd800) {
        bytes[length++] = 0xe0 | (code >> 12);
        bytes[length++] = 0x80 | ((code >> 6) & 0x3f);
        bytes[length++] = 0x80 | (code & 0x3f);
      } else if (
        code >> 10 === HIGH_SURROGATE_BITS &&
        index + 1 < end &&
        codes[index + 1] >> 10 === LOW_SURROGATE_BITS
      ) {
        const codePoint = combineSurrogates(code, codes[++index]);
        bytes[length++] = 0xf0 | (codePoint >> 18);
        bytes[length++] = 0x80 | ((codePoint >> 12) & 0x3f);
        bytes[length++] = 0x80 | ((codePoint >> 6) & 0x3f);
        bytes[length++] = 0x80 | (codePoint & 0x3f);
      } else {
        this.length = length;
        this.appendCodePoint(code);
        this.reserve((end - index) * MAX_BYTES_PER_CODE_UNIT);
        ({ bytes, length } = this);
      }
    }
    this.length = length;
  }

  /** Copies `text` to `offset` if it is short ASCII with no escapes. Returns the end, or -1. */
  private copyPlainAscii(text: string, offset: number): number {
    const { bytes } = this;
    const { length } = text;
    if (length > MAX_LOOP_COPY_LENGTH) return -1;
    for (let index = 0; index < length; index++) {
      const code = text.charCodeAt(index);
      if (code < 0x20 || code > 0x7e || code === QUOTE || code === BACKSLASH) return -1;
      bytes[offset + index] = code;
    }
    return offset + length;
  }

  private reserve(byteCount: number): void {
    if (this.length + byteCount + WORD_SIZE > this.bytes.length)
      this.grow(this.length + byteCount + WORD_SIZE);
  }

  private grow(requiredCapacity: number): void {
    const grown = Buffer.alloc(requiredCapacity + (this.length >>> 1));
    this.bytes.copy(grown, 0, 0, this.length);
    this.bytes = grown;
  }
}

/** Interns keys: stores each distinct key once, as JSON in `pool`. Ids are even and nonzero. */
export class KeyPool {
  /** A key's JSON is the range of `pool` from `ranges[id]` to `ranges[id + 1]`. */
  ranges: Int32Array = new Int32Array(256);
  /** Greater than every allocated id. */
  nextId = 2;
  private readonly idTable = new IntHashTable();

  constructor(private readonly pool: JsonPool) {}

  internKey(key: string): number {
    const start = this.pool.length;
    this.pool.addString(key);
    return this.internLastString(start);
  }

  /** Interns the pool's last JSON string, at `start`. Removes it from the pool if it is a repeat. */
  internLastString(start: number): number {
    const { pool, idTable } = this;
    const { bytes, length: end } = pool;
    let hash = HASH_SEED;
    for (let offset = start + 1; offset < end; offset++) hash = mixHash(hash, bytes[offset]);
    for (let slot = idTable.findFirst(hash); slot >= 0; slot = idTable.findNext(slot, hash)) {
      const id = idTable.getValue(slot);
      // A key ends at its first unescaped quote, so one cannot be a proper prefix of another.
      const distance = this.ranges[id] - start;
      let offset = start + 1;
      while (offset < end && bytes[offset] === bytes[offset + distance]) offset++;
      if (offset < end) continue;
      pool.length = start;
      return id;
    }
    return this.add(hash, start, end);
  }

  getKey(id: number): string {
    return JSON.parse(this.pool.getJson(this.ranges[id], this.ranges[id + 1]));
  }

  private add(hash: number, start: number, end: number): number {
    const id = this.nextId;
    this.nextId += 2;
    if (this.nextId > this.ranges.length) this.ranges = growInt32Array(this.ranges, this.nextId);
    this.ranges[id] = start;
    this.ranges[id + 1] = end;
    this.idTable.add(hash, id);
    return id;
  }
}
