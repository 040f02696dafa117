/**
 * `fromjson`. The engine's scanner is not used: it accepts extensions that jq rejects, reads `NaN`
 * as a string, and builds an index, which costs more than parsing a typical embedded value.
 */

import { SPACE } from '../../engine/kernels/ascii.ts';
import type { Value } from '../../value/value.ts';
import type { Native } from '../compiler/term.ts';
import {
  MAX_VALUE_DEPTH,
  type ObjectValue,
  rejectValue,
  unwrapValue,
} from '../runtime/coercion.ts';
import { throwError } from '../runtime/runtime.ts';
import { parseNumberText } from './core-natives.ts';

/** A string, or an unquoted scalar. */
const TOKEN = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"|[^\s"[\]{}:,]+/y;
const PUNCTUATION_FLAGS = new Uint8Array(128).map((_, code) =>
  Number('[]{}:,'.includes(String.fromCharCode(code))),
);
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids control characters
const PLAIN_STRING = /^"[^\\\x00-\x1f]*"$/;
const LITERALS = new Map<string, Value>([
  ['null', null],
  ['true', true],
  ['false', false],
]);

class JsonParser {
  private offset = 0;

  constructor(private readonly text: string) {}

  parseValue(): Value {
    const stack: Array<{ container: Value[] | ObjectValue; key: string }> = [];
    for (let token = this.readToken(); ; ) {
      let value: Value;
      if (token === '[' || token === '{') {
        if (stack.length >= MAX_VALUE_DEPTH) this.reject('Exceeds depth limit for parsing');
        const container = token === '[' ? [] : new Map();
        token = this.readToken();
        if (token !== (container instanceof Map ? '}' : ']')) {
          stack.push({ container, key: container instanceof Map ? this.parseKey(token) : '' });
          if (container instanceof Map) token = this.readToken();
          continue;
        }
        value = container;
      } else value = this.parseScalar(token);
      for (;;) {
        const parent = stack.at(-1);
        token = this.readToken();
        if (!parent) return token === '' ? value : this.reject('Unexpected extra JSON values');
        const { container } = parent;
        if (container instanceof Map) container.set(parent.key, value);
        else container.push(value);
        if (token === ',') {
          if (container instanceof Map) parent.key = this.parseKey(this.readToken());
          break;
        }
        if (token !== (container instanceof Map ? '}' : ']'))
          this.reject(token === '' ? 'Unfinished JSON term' : 'Expected separator between values');
        value = container;
        stack.pop();
      }
      token = this.readToken();
    }
  }

  private readToken(): string {
    const { text } = this;
    let start = this.offset;
    while (text.charCodeAt(start) <= SPACE && ' \t\r\n'.includes(text[start])) start++;
    const character = text.charAt(start);
    this.offset = start + character.length;
    if (PUNCTUATION_FLAGS[text.charCodeAt(start)] === 1) return character;
    TOKEN.lastIndex = start;
    if (TOKEN.test(text)) this.offset = TOKEN.lastIndex;
    return text.slice(start, this.offset);
  }

  private parseKey(token: string): string {
    const key = this.parseScalar(token);
    if (typeof key !== 'string') this.reject('Object keys must be strings');
    return this.readToken() === ':' ? key : this.reject("Expected ':' after an object key");
  }

  private parseScalar(token: string): Value {
    if (token === '') this.reject('Expected JSON value');
    if (token[0] === '"') {
      if (PLAIN_STRING.test(token)) return token.slice(1, -1);
      try {
        return JSON.parse(token);
      } catch {
        this.reject(token.length === 1 ? 'Unfinished string' : 'Invalid string');
      }
    }
    const value = LITERALS.has(token) ? LITERALS.get(token) : parseNumberText(token);
    if (value !== undefined) return value;
    if (this.offset < this.text.length) this.offset++;
    if (token[0] === "'") this.reject('Invalid string literal; expected ", but got \'');
    return this.reject(/^(?:[tf]|nu)/.test(token) ? 'Invalid literal' : 'Invalid numeric literal');
  }

  private reject(reason: string): never {
    const { text, offset } = this;
    const lines = text.slice(0, offset).split('\n');
    const position = `line ${lines.length}, column ${Buffer.byteLength(lines[lines.length - 1])}`;
    return throwError(
      `${reason}${offset === text.length ? ' at EOF' : ''} at ${position} (while parsing '${text}')`,
    );
  }
}

export const NATIVES: Record<string, Native> = {
  'fromjson/0': {
    call(input) {
      const text = unwrapValue(input);
      return typeof text === 'string'
        ? new JsonParser(text).parseValue()
        : rejectValue(input, 'only strings can be parsed');
    },
  },
};
