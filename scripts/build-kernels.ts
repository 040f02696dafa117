/** Compiles src/engine/kernels to WebAssembly, as the module that `#kernel-binary` resolves to. */

import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';

const SOURCE_DIRECTORY = 'src/engine/kernels';
const WORK_DIRECTORY = 'build/kernels';
const OUTPUT_FILE = 'build/kernel-binary.js';
const COMPILER_ARGUMENTS = [
  ...['index.ts', '--outFile', 'kernels.wasm', '-O3', '--noAssert', '--enable', 'simd'],
  ...['--runtime', 'stub', '--importMemory', '--noExportMemory', '--use', 'abort='],
];

/**
 * Returns a kernel file as AssemblyScript reads it: an import has no extension, and inlining is a
 * decorator, which TypeScript does not allow on a function.
 */
function readKernelSource(name: string): string {
  return readFileSync(`${SOURCE_DIRECTORY}/${name}`, 'utf8')
    .replaceAll(".ts';", "';")
    .replace(/@inline\s+\*\//g, '$& @inline');
}

function compileKernels(sources: Map<string, string>): Buffer {
  mkdirSync(WORK_DIRECTORY, { recursive: true });
  for (const [name, text] of sources) writeFileSync(`${WORK_DIRECTORY}/${name}`, text);
  const compiler = resolve('node_modules/assemblyscript/bin/asc.js');
  execFileSync(process.execPath, ['--enable-source-maps', compiler, ...COMPILER_ARGUMENTS], {
    cwd: WORK_DIRECTORY,
    stdio: ['ignore', 2, 2],
  });
  return readFileSync(`${WORK_DIRECTORY}/kernels.wasm`);
}

/** Skips the compiler, which takes seconds to load, if the sources and options are unchanged. */
export function buildKernels(): void {
  const sources = new Map(
    readdirSync(SOURCE_DIRECTORY).map((name) => [name, readKernelSource(name)]),
  );
  const compilerManifest = readFileSync('node_modules/assemblyscript/package.json', 'utf8');
  const inputs = JSON.stringify([[...sources], COMPILER_ARGUMENTS, compilerManifest]);
  const header = `// ${createHash('sha256').update(inputs).digest('hex')}\n`;
  if (existsSync(OUTPUT_FILE) && readFileSync(OUTPUT_FILE, 'utf8').startsWith(header)) return;
  const base64 = compileKernels(sources).toString('base64');

  writeFileSync(OUTPUT_FILE, `${header}export const KERNEL_BINARY = '${base64}';\n`);
}
