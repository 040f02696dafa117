/** The interface between a running program and its host, and the errors that cross it. */

import type { HeapInfo } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Fault } from '../../errors.ts';
import type { NodeReference } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';

export interface Runtime {
  /** Returns the next value for `input` and `inputs`, or undefined after the last one. */
  readInput?(): Value | undefined;
  /** `$ENV` and `env`. Empty by default. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Receives the text of `debug`, `stderr` and `halt_error`. */
  writeStderr?(text: string): void;
  /** Called by `halt` and `halt_error`, after which `run` returns false. */
  halt?(exitStatus: number): void;
  getInputFilename?(): string | null;
  getInputLineNumber?(): number;
  /** Returns the result of `location`. */
  locate?(node: NodeReference): Value;
  /** Called periodically. It throws to end the run, and `try` does not catch that exception. */
  checkLimits?(): void;
  /** Called when `.key` finds no member in `object`. Requires the option `reportsMissingKeys`. */
  onMissingKey?(key: string, object: Value): void;
  /** If true, comparing a number with a string throws `mixed_types`. */
  isUntypedText?: boolean;
}

/** An error that `try` catches. It does not extend `Error`, which would capture a stack trace. */
export class ProgramError {
  /** `location` identifies the record, if a plan step raised the error. */
  constructor(
    readonly value: Value,
    readonly location?: Value,
  ) {}
}

/** Thrown to end a run without an error. */
export const STOP_SIGNAL = Symbol('stop');

export function throwError(value: Value): never {
  throw new ProgramError(value);
}

/** The gap between these fractions bounds the frequency of forced garbage collections. */
const COLLECTION_HEAP_FRACTION = 0.8;
const MAX_HEAP_FRACTION = 0.7;
/** The part of V8's heap limit that long-lived values cannot use. */
const YOUNG_GENERATION_BYTES = 48 * 2 ** 20;
/** V8 aborts the process if an array exceeds about twice this length. */
const MAX_ARRAY_LENGTH = 2 ** 26;
/** V8's maximum string length. */
export const MAX_STRING_LENGTH = 2 ** 29 - 24;
/** Smaller allocations are left to the periodic check. */
const MIN_CHECKED_LENGTH = 128;
/** The heap is checked whenever the reported allocations reach this total. */
const BYTES_PER_HEAP_CHECK = 2 ** 21;
/** Buffers and external strings may use this much, however low the heap limit is. */
const MIN_EXTERNAL_LIMIT_BYTES = 2 ** 29;
const BYTES_PER_CHARACTER = 2;
const BYTES_PER_ITEM = 8;
export const BYTES_PER_MEMBER = 48;

export function createMemoryFault(operation: string): Fault {
  const message = `${operation} exceeds the available memory`;
  return new Fault({ kind: 'too_large', code: 'memory', message });
}

// Loading `node:v8` costs more than a small program does, so it is loaded at the first check.
let v8: typeof import('node:v8') | undefined;

let uncheckedByteCount = 0;

/** V8 does not limit external memory, so the heap limit is applied to it separately. */
function exceedsLimit(statistics: HeapInfo, byteCount: number, fraction: number): boolean {
  const capacity = statistics.heap_size_limit - YOUNG_GENERATION_BYTES;
  return (
    statistics.used_heap_size + byteCount > capacity * fraction ||
    statistics.external_memory > Math.max(capacity, MIN_EXTERNAL_LIMIT_BYTES) * fraction
  );
}

/** Throws `too_large` unless the heap has capacity for `byteCount` more bytes. */
export function assertHeapCapacity(operation: string, byteCount: number): void {
  v8 ??= process.getBuiltinModule('node:v8');
  uncheckedByteCount = 0;
  if (!exceedsLimit(v8.getHeapStatistics(), byteCount, COLLECTION_HEAP_FRACTION)) return;
  // The used size includes garbage.
  v8.setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
  // V8 frees buffers concurrently, and the next collection waits for that.
  if (v8.getHeapStatistics().external_memory > MIN_EXTERNAL_LIMIT_BYTES * MAX_HEAP_FRACTION)
    runInNewContext('gc({ type: "minor" })');
  if (exceedsLimit(v8.getHeapStatistics(), byteCount, MAX_HEAP_FRACTION))
    throw createMemoryFault(operation);
}

/**
 * Reports that `operation` is about to allocate `byteCount` bytes. The periodic check counts loop
 * iterations, so it is too late for a loop in which each iteration allocates a large value.
 */
export function reserveMemory(operation: string, byteCount: number): void {
  uncheckedByteCount += byteCount;
  if (uncheckedByteCount >= BYTES_PER_HEAP_CHECK) assertHeapCapacity(operation, byteCount);
}

/** Throws `too_large` unless a flat string of `length` characters can be allocated. */
export function reserveString(operation: string, length: number): void {
  if (length > MAX_STRING_LENGTH) throw createMemoryFault(operation);
  if (length >= MIN_CHECKED_LENGTH) reserveMemory(operation, length * BYTES_PER_CHARACTER);
}

/** Returns `value`, the input of a builtin. Reading a rope allocates a flat copy of it. */
export function reserveInput(operation: string, value: Value): Value {
  if (typeof value === 'string') reserveString(operation, value.length);
  return value;
}

/** Returns `value`, which `operation` has allocated, and adds its shallow size to the total. */
export function trackResult<Result extends Value>(operation: string, value: Result): Result {
  if (typeof value === 'string') uncheckedByteCount += value.length;
  else if (Array.isArray(value)) uncheckedByteCount += value.length * BYTES_PER_ITEM;
  else if (value instanceof Map) uncheckedByteCount += value.size * BYTES_PER_MEMBER;
  else return value;
  reserveMemory(operation, 0);
  return value;
}

/** Throws `too_large` unless a container of `length` children can be allocated. */
export function assertCapacity(operation: string, length: number, bytesPerChild = 16): void {
  if (length < MIN_CHECKED_LENGTH) return;
  if (length > MAX_ARRAY_LENGTH) throw createMemoryFault(operation);
  reserveMemory(operation, length * bytesPerChild);
}
