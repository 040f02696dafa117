import { existsSync, readFileSync } from 'node:fs';
import { sep } from 'node:path';
import { Script } from 'node:vm';

/** Bytecode is valid for one Node build only, so the directory name identifies that build. */
export const BYTECODE_DIRECTORY = `bytecode-${process.version}-${process.platform}-${process.arch}`;

/** Compiles a bundle chunk to a script that evaluates to its CommonJS wrapper function. */
export function compileChunk(source: string, filename: string, cachedData?: Buffer): Script {
  return new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, {
    filename,
    cachedData,
  });
}

/**
 * Loads a bundle chunk with the bytecode that the build cached for it. Compilation otherwise
 * dominates the time of a small query, and Node 20 has no built-in compile cache.
 */

export function loadChunk(specifier: string): unknown {
  if (!specifier.startsWith('./')) return require(specifier);
  const name = specifier.slice(2);
  const file = __dirname + sep + name;
  // Uses `require.cache`, so that an entry loaded by Node shares each chunk's instance.
  const cachedModule = require.cache[file];
  if (cachedModule) return cachedModule.exports;
  const module = { exports: {}, loaded: true };
  require.cache[file] = module as NodeJS.Module;
  const bytecodePath = __dirname + sep + BYTECODE_DIRECTORY + sep + name.replace(/cjs$/, 'bin');
  const bytecode = existsSync(bytecodePath) ? readFileSync(bytecodePath) : undefined;
  const runModule = compileChunk(readFileSync(file, 'utf8'), file, bytecode).runInThisContext();
  runModule(module.exports, loadChunk, module, file, __dirname);
  return module.exports;
}
