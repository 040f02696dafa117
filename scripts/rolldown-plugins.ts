import { mkdirSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type { OutputChunk, Plugin } from 'rolldown';
import { BYTECODE_DIRECTORY, compileChunk } from '../src/startup/load-chunk.ts';

/**
 * Emits a CommonJS entry again as the ES module `fileName`. To `import` CommonJS, Node loads a
 * lexer and scans the source for export names, which takes longer than loading the kit. Importing a
 * built-in module is also slow, so the code keeps using `require`.
 */
export function emitModuleEntry(fileName: string): Plugin {
  return {
    name: 'module-entry',
    generateBundle(_options, bundle) {
      const [chunk] = Object.values(bundle).filter((file) => file.type === 'chunk');
      const source = [
        "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);",
        'const __dirname = import.meta.dirname, exports = {};',
        `{${chunk.code}}`,
        `export const { ${chunk.exports.join(', ')} } = exports;`,
        'export default exports;',
      ];
      this.emitFile({ type: 'asset', fileName, source: source.join('\n') });
    },
  };
}

/** `zstddec` decodes its embedded module with `fetch` if that exists, which takes long to load. */
export function disableZstdFetch(): Plugin {
  return {
    name: 'disable-zstd-fetch',
    transform: {
      filter: { id: /zstddec-stream\.mjs$/ },
      handler(code) {
        const condition = 'typeof fetch !== "undefined"';
        if (!code.includes(condition)) this.error(`zstddec no longer contains ${condition}`);
        return code.replace(condition, 'false');
      },
    },
  };
}

/**
 * Loads built-in modules with `process.getBuiltinModule`. If a program bundles the kit as an ES
 * module, `require` does not exist.
 */
export function loadBuiltinsWithoutRequire(): Plugin {
  return {
    name: 'load-builtins-without-require',
    renderChunk: (code) =>
      code.replace(/(?<![\w$.])require\("([\w:/]+)"\)/g, (call, name: string) =>
        isBuiltin(name) ? `process.getBuiltinModule("${name}")` : call,
      ),
  };
}

/** A shorter chunk compiles faster than its bytecode is read. */
const MIN_CACHED_CHUNK_LENGTH = 1000;
/** Bytecode is three times the size of its source, so it is omitted where start-up matters least. */
const UNCACHED_MODULE_PATH =
  /node_modules|src[\\/](?:viewer|edit[\\/]merge|formats[\\/](?:parquet|xlsx|markdown)|kit[\\/](?:testing|client|contract|manuals|doctor))[\\/]/;

function needsBytecode({ modules, code }: OutputChunk): boolean {
  let cachedLength = 0;
  let totalLength = 0;
  for (const [id, { renderedLength }] of Object.entries(modules)) {
    totalLength += renderedLength;
    if (!UNCACHED_MODULE_PATH.test(id)) cachedLength += renderedLength;
  }
  return code.length >= MIN_CACHED_CHUNK_LENGTH && cachedLength * 2 > totalLength;
}

/** Saves each chunk's bytecode for `src/startup/load-chunk.ts`. */
export function saveBytecode(): Plugin {
  return {
    name: 'save-bytecode',
    writeBundle({ dir = '' }, bundle) {
      const directory = join(dir, BYTECODE_DIRECTORY);
      mkdirSync(directory, { recursive: true });
      for (const chunk of Object.values(bundle)) {
        if (chunk.type !== 'chunk' || !needsBytecode(chunk)) continue;
        // Compile every function eagerly. Restore the flag before serializing, or V8 rejects the
        // cached data.
        setFlagsFromString('--no-lazy');
        const script = compileChunk(chunk.code, chunk.fileName);
        setFlagsFromString('--lazy');
        writeFileSync(
          join(directory, chunk.fileName.replace(/cjs$/, 'bin')),
          script.createCachedData(),
        );
      }
    },
  };
}
