/** The compiled kernels, in base64. `scripts/build-kernels.ts` writes the implementation. */
export declare const KERNEL_BINARY: string;
