/**
 * The entry point of the WebAssembly module. The files that it imports are in the subset of
 * TypeScript that AssemblyScript compiles. Other code imports only their constants, and calls their
 * functions through `KernelInstance`.
 */
export { classifyRecords } from './classify-records.ts';
export { countContinuationBytes } from './count-characters.ts';
export { findDuplicateKeyCandidate, hashKey } from './hash-keys.ts';
export { internString } from './intern-strings.ts';
export { printNodes } from './print-json.ts';
export { printRecords } from './print-records.ts';
export { recordTokens, validateTokens } from './scan-json.ts';
export { scanRows } from './scan-rows.ts';
export { searchLiterals } from './search-literals.ts';
export { findStringEnd } from './tokens.ts';
export { transcodeRows } from './transcode-rows.ts';
