/** Instantiates the WebAssembly kernels, and exposes their memory as typed arrays. */
import { KERNEL_BINARY } from '#kernel-binary';
import { Fault } from '../errors.ts';
import type * as Kernels from './kernels/index.ts';
import {
  CONTAINER_TYPES_ADDRESS,
  INTERN_ENTRY_COUNT,
  NODE_COUNTS_ADDRESS,
  OPEN_SLOTS_ADDRESS,
  PADDING_BYTES,
  TAPE_ADDRESS,
  TAPE_BYTES,
  WINDOW_ADDRESS,
} from './kernels/layout.ts';
import { MAX_DEPTH } from './kernels/tape.ts';

const PAGE_BYTES = 64 * 1024;
/** Sufficient unless a window has a very long key, number or row. */
const DEFAULT_WINDOW_CAPACITY = 384 * 1024;
const DEFAULT_WORK_AREA_BYTES = 1536 * 1024;

/** The part of the WebAssembly API that is used here. Node's type declarations omit it. */
declare const WebAssembly: {
  Module: new (binary: Uint8Array) => KernelModule;
  Memory: new (pageCounts: { initial: number; maximum: number }) => { buffer: ArrayBuffer };
  Instance: new (module: KernelModule, imports: object) => { exports: typeof Kernels };
};

/** A `WebAssembly.Module`, which can be sent to a worker thread with its compiled code. */
export type KernelModule = object;

let kernelModule: KernelModule | undefined;
let sharedInstance: KernelInstance | undefined;

export function getKernelModule(): KernelModule {
  kernelModule ??= new WebAssembly.Module(Buffer.from(KERNEL_BINARY, 'base64'));
  return kernelModule;
}

export function setKernelModule(module: KernelModule): void {
  kernelModule = module;
}

function createMemory(byteCount: number): { buffer: ArrayBuffer } {
  const pageCount = Math.ceil(byteCount / PAGE_BYTES);
  try {
    return new WebAssembly.Memory({ initial: pageCount, maximum: pageCount });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new Fault({
      kind: 'too_large',
      code: 'address_space',
      message: 'Cannot reserve address space for WebAssembly memory.',
      hint: 'Under a virtual memory limit (ulimit -v), start Node with --disable-wasm-trap-handler.',
    });
  }
}

/**
 * The kernels with one memory of fixed size; see `kernels/layout.ts`. The memory never grows, so
 * these views stay valid. A caller that needs more capacity replaces the instance.
 */
export class KernelInstance {
  readonly functions: typeof Kernels;
  /** The whole memory. A state field at `address` is `words[address >> 2]`. */
  readonly memory: Buffer;
  readonly words: Int32Array;
  /** The window, with its padding. */
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly tape: Int32Array;
  readonly openSlots: Int32Array;
  readonly containerTypes: Int32Array;
  readonly nodeCounts: Int32Array;
  /** The start of the work area, which holds a kernel's output or its other tables. */
  readonly workAddress: number;
  /** Incremented whenever the window or the tape is overwritten. */
  generation = 0;
  /** The decoded text of each entry of the `internString` kernel's cache. */
  readonly internedStrings = new Array<string>(INTERN_ENTRY_COUNT);

  constructor(
    readonly windowCapacity = DEFAULT_WINDOW_CAPACITY,
    readonly workAreaBytes = DEFAULT_WORK_AREA_BYTES,
  ) {
    this.workAddress = WINDOW_ADDRESS + (((windowCapacity + 63) & ~63) + PADDING_BYTES);
    const memory = createMemory(this.workAddress + workAreaBytes + PADDING_BYTES);
    const { buffer } = memory;
    this.functions = new WebAssembly.Instance(getKernelModule(), { env: { memory } }).exports;
    this.memory = Buffer.from(buffer);
    this.words = new Int32Array(buffer);
    this.bytes = Buffer.from(buffer, WINDOW_ADDRESS, windowCapacity + PADDING_BYTES);
    this.view = new DataView(buffer, WINDOW_ADDRESS, windowCapacity + PADDING_BYTES);
    this.tape = new Int32Array(buffer, TAPE_ADDRESS, TAPE_BYTES / 4);
    this.openSlots = new Int32Array(buffer, OPEN_SLOTS_ADDRESS, MAX_DEPTH + 2);
    this.containerTypes = new Int32Array(buffer, CONTAINER_TYPES_ADDRESS, MAX_DEPTH + 2);
    this.nodeCounts = new Int32Array(buffer, NODE_COUNTS_ADDRESS, MAX_DEPTH + 2);
  }

  /**
   * Returns this instance if it fits a window of `size` bytes, or else a new one. The work area has
   * space for a copy of the window, which printing requires.
   */
  withWindowCapacity(size: number): KernelInstance {
    if (size <= this.windowCapacity) return this;
    return new KernelInstance(size, size + DEFAULT_WORK_AREA_BYTES);
  }
}

/**
 * Returns the thread's shared instance, with capacity for a window of `size` bytes. Its content is
 * valid only until the next caller uses it.
 */
export function getSharedKernels(size = 0): KernelInstance {
  sharedInstance = (sharedInstance ?? new KernelInstance()).withWindowCapacity(size);
  return sharedInstance;
}
