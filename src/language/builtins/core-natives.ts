/** Builtins for types, numbers, paths and the host. */

import { ARRAY, NULL, NUMBER, OBJECT } from '../../engine/kernels/tape.ts';
import { parseNumberLiteral } from '../../value/decimal.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import type { Native, NativeFunction } from '../compiler/term.ts';
import { negateValue, orderValues } from '../runtime/arithmetic.ts';
import {
  countCodePoints,
  getTypeName,
  normalizeNumberText,
  rejectValue,
  requireNumber,
  toJsonText,
  toPrimitive,
  toText,
  unwrapValue,
} from '../runtime/coercion.ts';
import { hasMember } from '../runtime/indexing.ts';
import { deletePaths, getPath, setPath } from '../runtime/mutation.ts';
import { type Runtime, STOP_SIGNAL, throwError } from '../runtime/runtime.ts';

const MIN_NORMAL_DOUBLE = 2 ** -1022;

export function defineScalar(call: NativeFunction): Native {
  return { call, isScalar: true };
}

function defineConstant(value: Value): Native {
  return { call: () => value, ignoresInput: true };
}

function defineNumberTest(test: (number: number) => boolean): Native {
  return defineScalar((input) => {
    const number = toPrimitive(input);
    return typeof number === 'number' && test(number);
  });
}

export function getLength(input: Value): Value {
  if (input instanceof NodeReference && input.type === ARRAY) return input.length;
  // An object is decoded because its source can repeat a key.
  const value = unwrapValue(input);
  if (Array.isArray(value)) return value.length;
  if (value instanceof Map) return value.size;
  if (typeof value === 'string') return countCodePoints(value);
  if (typeof value === 'boolean') return rejectValue(value, 'has no length');
  return value === null ? 0 : getAbsoluteValue(value);
}

function getAbsoluteValue(input: Value): Value {
  if (typeof input === 'number') return Math.abs(input);
  return orderValues(input, 0) < 0 ? negateValue(input) : input;
}

function hasKey(input: Value, keyValue: Value): boolean {
  const key = toPrimitive(keyValue);
  const type = getValueType(input);
  if (type === OBJECT && typeof key === 'string') return hasMember(input, key);
  if (type === ARRAY && typeof key === 'number')
    return key > -1 && key < (input as Value[] | NodeReference).length;
  return type === NULL
    ? false
    : throwError(`Cannot check whether ${getTypeName(input)} has a ${getTypeName(key)} key`);
}

/** Parses the numbers that jq accepts, which are a superset of JSON's. */
export function parseNumberText(text: string): Value | undefined {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  if (/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/.test(text))
    return parseNumberLiteral(normalizeNumberText(text));
  if (/^[+-]?nan$/i.test(text)) return Number.NaN;
  return /^[+-]?inf(?:inity)?$/i.test(text)
    ? Number.POSITIVE_INFINITY * (text[0] === '-' ? -1 : 1)
    : undefined;
}

function convertToNumber(input: Value): Value {
  if (getValueType(input) === NUMBER) return input;
  const text = unwrapValue(input);
  return (
    (typeof text === 'string' ? parseNumberText(text) : undefined) ??
    rejectValue(input, 'cannot be parsed as a number')
  );
}

function convertToBoolean(input: Value): boolean {
  const value = unwrapValue(input);
  if (value === 'true' || value === true) return true;
  return value === 'false' || value === false
    ? false
    : rejectValue(input, 'cannot be parsed as a boolean');
}

const environments = new WeakMap<Runtime, Value>();

function getEnvironment(this: Runtime): Value {
  const environment =
    environments.get(this) ??
    new Map(Object.entries(this.env ?? {}).map(([name, text]) => [name, text ?? null]));
  environments.set(this, environment);
  return environment;
}

function haltProgram(runtime: Runtime, exitStatus: number): never {
  runtime.halt?.(exitStatus);
  throw STOP_SIGNAL;
}

export const CORE_NATIVES: Record<string, Native> = {
  'type/0': defineScalar(getTypeName),
  '_type_index/0': defineScalar(getValueType),
  'length/0': defineScalar(getLength),
  'has/1': defineScalar(hasKey),
  'tostring/0': defineScalar(toText),
  'tojson/0': defineScalar((input) => toJsonText(input)),
  'tonumber/0': defineScalar(convertToNumber),
  'toboolean/0': defineScalar(convertToBoolean),
  '_negate/0': defineScalar(negateValue),
  'abs/0': { call: getAbsoluteValue },
  'fabs/0': defineScalar((input) => Math.abs(requireNumber(input))),
  'floor/0': defineScalar((input) => Math.floor(requireNumber(input))),
  'ceil/0': defineScalar((input) => Math.ceil(requireNumber(input))),
  'sqrt/0': defineScalar((input) => Math.sqrt(requireNumber(input))),
  'round/0': defineScalar(
    (input) => Math.sign(requireNumber(input)) * Math.round(Math.abs(requireNumber(input))),
  ),
  'infinite/0': defineConstant(Number.POSITIVE_INFINITY),
  'nan/0': defineConstant(Number.NaN),
  'isnan/0': defineNumberTest(Number.isNaN),
  'isinfinite/0': defineNumberTest((number) => Math.abs(number) === Number.POSITIVE_INFINITY),
  'isfinite/0': defineNumberTest((number) => Math.abs(number) !== Number.POSITIVE_INFINITY),
  'isnormal/0': defineNumberTest(
    (number) => Number.isFinite(number) && Math.abs(number) >= MIN_NORMAL_DOUBLE,
  ),
  'have_decnum/0': defineConstant(true),
  'have_literal_numbers/0': defineConstant(true),
  'getpath/1': { call: (input, path) => getPath(input, path) },
  'setpath/2': { call: (input, path, value) => setPath(input, path, value) },
  'delpaths/1': { call: deletePaths },
  'error/0': { call: throwError },
  'error/1': { call: (_, message) => throwError(message), ignoresInput: true },
  'now/0': defineScalar(() => Date.now() / 1000),
  '_env/0': { call: getEnvironment, ignoresInput: true },
  'get_search_list/0': defineConstant([]),
  'get_jq_origin/0': defineConstant(null),
  'get_prog_origin/0': defineConstant(null),
  'input/0': {
    ignoresInput: true,
    call() {
      const value = this.readInput?.();
      return value === undefined ? throwError('break') : value;
    },
  },
  'inputs/0': {
    ignoresInput: true,
    outputs: 'many',
    *call() {
      for (let value = this.readInput?.(); value !== undefined; value = this.readInput?.())
        yield value;
    },
  },
  'input_filename/0': {
    call() {
      return this.getInputFilename?.() ?? null;
    },
  },
  'input_line_number/0': {
    call() {
      return this.getInputLineNumber?.() ?? 0;
    },
  },
  'location/0': {
    call(input) {
      return input instanceof NodeReference ? (this.locate?.(input) ?? null) : null;
    },
  },
  'debug/0': {
    call(input) {
      this.writeStderr?.(`${toJsonText(['DEBUG:', input])}\n`);
      return input;
    },
  },
  'stderr/0': {
    call(input) {
      this.writeStderr?.(toText(input));
      return input;
    },
  },
  'halt/0': {
    call() {
      return haltProgram(this, 0);
    },
  },
  'halt_error/1': {
    call(input, status) {
      const exitStatus = toPrimitive(status);
      if (typeof exitStatus !== 'number') rejectValue(input, 'halt_error/1: number required');
      const message = unwrapValue(input);
      if (message !== null)
        this.writeStderr?.(typeof message === 'string' ? message : `${toJsonText(message)}\n`);
      return haltProgram(this, Math.trunc(exitStatus));
    },
  },
};
