/**
 * The AssemblyScript built-ins that the kernels use, declared so that `tsc` checks the kernels with
 * the rest of the source. They exist only in the compiled WebAssembly module.
 */

// biome-ignore-all lint/suspicious/noRedeclare: a numeric type is also its conversion function

type bool = boolean;
type u8 = number;
type u16 = number;
type i32 = number;
type u32 = number;
type u64 = number;

type v128 = { readonly lanes: unique symbol };

/** `offset` must be a constant, and is added to `address` without a run-time cost. */
declare function load<Type>(address: i32, offset?: i32): Type;
declare function store<Type>(address: i32, value: Type, offset?: i32): void;
declare function select<Type>(whenTrue: Type, whenFalse: Type, condition: bool): Type;
declare function ctz<Type>(value: Type): Type;
declare function clz<Type>(value: Type): Type;
declare function popcnt<Type>(value: Type): Type;
declare function min<Type>(left: Type, right: Type): Type;
declare function i32(value: number | bool): i32;
declare function u32(value: number): u32;
declare function u64(value: number): u64;
declare function i8(value: number): u8;

declare const memory: {
  copy(target: i32, source: i32, byteCount: i32): void;
  fill(target: i32, byte: u8, byteCount: i32): void;
};

declare const v128: {
  and(left: v128, right: v128): v128;
  or(left: v128, right: v128): v128;
  xor(left: v128, right: v128): v128;
  any_true(vector: v128): bool;
};

declare const i8x16: {
  splat(byte: u8): v128;
  eq(left: v128, right: v128): v128;
  lt_s(left: v128, right: v128): v128;
  add(left: v128, right: v128): v128;
  min_u(left: v128, right: v128): v128;
  swizzle(table: v128, indexes: v128): v128;
  bitmask(vector: v128): i32;
};

declare const i16x8: {
  shr_u(vector: v128, bitCount: i32): v128;
};
