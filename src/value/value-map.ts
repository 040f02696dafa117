import { ARRAY } from '../engine/kernels/tape.ts';
import { NumberLiteral, toCanonicalNumber } from './decimal.ts';
import { NodeReference } from './node-reference.ts';
import type { Value } from './value.ts';
import { toCanonicalJson } from './value-json.ts';

/** Returns the primitive that equals `value`, or undefined if there is none. */
function toEqualPrimitive(value: Value): Value | undefined {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof NodeReference)
    return value.type < ARRAY ? toEqualPrimitive(value.decodeShallow()) : undefined;
  if (!(value instanceof NumberLiteral)) return undefined;
  if (!Number.isNaN(value.shortValue)) return value.shortValue;
  const number = Number(value.json);
  return toCanonicalNumber(value.json) === String(number) ? number : undefined;
}

/** A map in which equal values are one key. It does not retain a key that references a source. */
export class ValueMap<Entry> {
  /** In insertion order. */
  readonly entries: Entry[] = [];
  private readonly entriesByPrimitive = new Map<Value, Entry>();
  private readonly entriesByJson = new Map<string, Entry>();

  constructor(private readonly createEntry: (key: Value) => Entry) {}

  /** Returns the entry of `key`, which is created on first use. */
  getEntry(key: Value): Entry {
    return this.entriesByPrimitive.get(key) ?? this.getOrCreateEntry(key);
  }

  private getOrCreateEntry(key: Value): Entry {
    const primitive = toEqualPrimitive(key);
    const json = primitive === undefined ? toCanonicalJson(key) : '';
    let entry =
      primitive === undefined
        ? this.entriesByJson.get(json)
        : this.entriesByPrimitive.get(primitive);
    if (entry !== undefined) return entry;
    entry = this.createEntry(key);
    this.entries.push(entry);
    // NaN is unequal to itself, so each one has its own entry.
    if (primitive === undefined) this.entriesByJson.set(json, entry);
    else if (!Number.isNaN(primitive)) this.entriesByPrimitive.set(primitive, entry);
    return entry;
  }
}
