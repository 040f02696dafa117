/**
 * Replaces secrets in everything that a run outputs. Only a run that has a secret loads this module.
 * Patterns match UTF-8 bytes decoded as Latin-1, so binary output passes through unchanged.
 */

import { applyToJson, getJsonMembers, isContainer } from '../present/format-json.ts';
import { isRawJson, RawJson } from '../raw-json.ts';

import type { ErrorDocument } from './invocation.ts';

const MASK = '***';
/** A shorter secret would match unrelated text. */
const MIN_SECRET_LENGTH = 4;
/** The Base64 digits of a shorter secret would match unrelated Base64 data. */
const MIN_EMBEDDED_SECRET_BYTES = 6;
/** Callers rely on these keys, even if a secret equals one. */
const CONTRACT_KEYS = new Set(
  `error kind code message retry agent details prompt prompts metadata type name flag choices value
   command argv plan result status done next warnings elapsed operation progress`.split(/\s+/),
);

function toLatin1(chunk: string | Uint8Array): string {
  return Buffer.from(chunk).toString('latin1');
}

function escapeAsJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/**
 * Returns the Base64 digits that depend only on `text`, at each of its three alignments in longer
 * data, such as the `user:password` of an HTTP Basic header.
 */
function listEmbeddedBase64(text: string): string[] {
  const bytes = Buffer.from(text);
  if (bytes.length < MIN_EMBEDDED_SECRET_BYTES) return [];
  return [0, 1, 2].flatMap((offset) => {
    const data = Buffer.concat([Buffer.alloc(offset), bytes]);
    const [start, end] = [Math.ceil((offset * 8) / 6), Math.floor((data.length * 8) / 6)];
    return [
      data.toString('base64').slice(start, end),
      data.toString('base64url').slice(start, end),
    ];
  });
}

/** Returns `text` as JSON, nested JSON, `util.inspect`, a shell and Base64 write it. */
function listEncodings(text: string): string[] {
  const json = escapeAsJson(text);
  const inspected = json.replaceAll('\\"', '"');
  return [
    text,
    json,
    escapeAsJson(json),
    json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    inspected,
    inspected.replaceAll("'", "\\'"),
    text.replaceAll("'", "'\\''"),
    Buffer.from(text).toString('base64').replace(/=+$/, ''),
    Buffer.from(text).toString('base64url'),
    ...listEmbeddedBase64(text),
  ];
}

/** Returns a pattern that matches `bytes` with any subset of them percent-encoded. */
function createPattern(bytes: string): string {
  return bytes.replace(/./gs, (byte) => {
    if (/[A-Za-z\d]/.test(byte)) return byte;
    const hex = byte.charCodeAt(0).toString(16).padStart(2, '0');
    const anyCaseHex = hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
    return `(?:%(?:25)?${anyCaseHex}|\\x${hex}${byte === ' ' ? '|\\+' : ''})`;
  });
}

/** Redacts a stream. Returns the bytes that are safe to write. An undefined `chunk` flushes it. */
export type ChunkRedactor = (chunk?: string | Uint8Array) => string | Uint8Array;

export class Redactor {
  private readonly secrets = new Set<string>();
  /** The incomplete last line of each stream, which may end with the start of a secret. */
  private readonly pendingBytes = new Map<string, string>();
  private pattern: RegExp | undefined;
  private maxMatchLength = 0;

  addSecret(secret: string): void {
    // Streams are redacted by line, so each line of a secret is also a secret.
    for (const part of [secret, ...secret.split(/[\r\n]/).map((line) => line.trim())])
      if (part.length >= MIN_SECRET_LENGTH) this.secrets.add(part);
    const encodings = [...new Set([...this.secrets].flatMap(listEncodings))]
      .map(toLatin1)
      .sort((left, right) => right.length - left.length);
    if (encodings[0] === undefined) return;
    this.pattern = new RegExp(encodings.map(createPattern).join('|'), 'g');
    this.maxMatchLength = encodings[0].length * '%25xx'.length;
  }

  redactText(text: string): string {
    const bytes = toLatin1(text);
    const redacted = this.redactBytes(bytes);
    return redacted === bytes ? text : Buffer.from(redacted, 'latin1').toString();
  }

  /** Returns a copy of `data` that serializes to valid JSON without secrets. */
  redactData(data: unknown): unknown {
    const value = applyToJson(data);
    if (typeof value === 'string') return this.redactText(value);
    if (isRawJson(value)) return new RawJson(this.redactJsonText(value.text));
    if (typeof value === 'number' || typeof value === 'bigint')
      return this.secrets.has(String(value)) ? MASK : value;
    if (!isContainer(value)) return value;
    if (Array.isArray(value)) return value.map((item) => this.redactData(item));
    return Object.fromEntries(
      getJsonMembers(value).map(([key, member]) => [this.redactKey(key), this.redactData(member)]),
    );
  }

  /** Like `redactData`, but keeps the values of closed sets, and explains a redacted retry. */
  redactFailure(failure: ErrorDocument): ErrorDocument {
    const redacted = this.redactData(failure) as ErrorDocument;
    const { error } = redacted;
    error.kind = failure.error.kind;
    const listPrompts = ({ prompt, prompts = [] }: ErrorDocument): Record<string, unknown>[] =>
      [prompt ?? {}, prompts].flat() as Record<string, unknown>[];
    for (const [index, { type, name, flag, env }] of listPrompts(failure).entries())
      Object.assign(listPrompts(redacted)[index] ?? {}, { type, name, flag, env });
    if (error.retry !== failure.error.retry)
      error.agent = `${error.agent ?? ''} In the retry, replace ${MASK} with the secret.`.trim();
    return redacted;
  }

  /**
   * Appends `chunk` to the stream `streamName`, and returns the redacted bytes that are safe to
   * write. An undefined `chunk` flushes the stream.
   */
  redactChunk(streamName: string, chunk?: string | Uint8Array): Buffer {
    const bytes = (this.pendingBytes.get(streamName) ?? '') + toLatin1(chunk ?? '');
    let endOffset = bytes.length;
    if (chunk !== undefined) {
      endOffset = Math.max(bytes.lastIndexOf('\n') + 1, bytes.length - this.maxMatchLength);
      for (const { 0: match, index } of this.pattern ? bytes.matchAll(this.pattern) : [])
        if (index < endOffset) endOffset = Math.max(endOffset, index + match.length);
    }
    this.pendingBytes.set(streamName, bytes.slice(endOffset));
    return Buffer.from(this.redactBytes(bytes.slice(0, endOffset)), 'latin1');
  }

  /**
   * Returns a redactor for JSON text. It buffers an incomplete string or number, and redacts
   * whole tokens, so the text stays valid even if a secret contains a quote or is a number.
   */
  createJsonChunkRedactor(): ChunkRedactor {
    let pendingBytes = '';
    let isInString = false;
    let isEscaped = false;
    return (chunk) => {
      const bytes = toLatin1(chunk ?? '');
      let endOffset = chunk === undefined ? 0 : -1;
      for (let offset = 0; offset < bytes.length; offset++) {
        const byte = bytes[offset];
        if (isEscaped) isEscaped = false;
        else if (byte === '"') isInString = !isInString;
        else if (isInString) isEscaped = byte === '\\';
        else if (',:]}\n'.includes(byte)) endOffset = offset + 1;
      }
      if (endOffset < 0) {
        pendingBytes += bytes;
        return '';
      }
      const completeBytes = Buffer.from(pendingBytes + bytes.slice(0, endOffset), 'latin1');
      pendingBytes = bytes.slice(endOffset);
      return this.redactJsonText(completeBytes.toString());
    };
  }

  private redactBytes(bytes: string): string {
    return this.pattern ? bytes.replace(this.pattern, MASK) : bytes;
  }

  private redactJsonText(json: string): string {
    return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) => {
      if (token[0] !== '"') return this.secrets.has(token) ? `"${MASK}"` : token;
      return this.redactJsonString(token);
    });
  }

  private redactJsonString(literal: string): string {
    try {
      const text = JSON.parse(literal) as string;
      const redacted = this.redactText(text);
      return redacted === text ? literal : JSON.stringify(redacted);
    } catch {
      // A handler's own JSON text may be invalid, or contain ANSI styles.
      return this.redactText(literal);
    }
  }

  /** Keeps a field name that only contains a secret, such as `tokenCount` for the secret `token`. */
  private redactKey(key: string): string {
    const isFieldName = /^[a-z][A-Za-z]{0,19}$/.test(key) && !this.secrets.has(key);
    return isFieldName || CONTRACT_KEYS.has(key) ? key : this.redactText(key);
  }
}
