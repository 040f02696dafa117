import { availableParallelism } from 'node:os';
import path from 'node:path';
import { defineConfig, type Plugin } from 'vitest/config';

const HOT_MODULE_PATH = /[\\/]src[\\/](?:engine|formats|value)[\\/]/;
const NAMED_IMPORT = /^import (\{[^}]*\}) from (["'])(\.[^"']*)\2;/gm;

/**
 * Binds the named imports of hot modules to local constants. Vitest otherwise compiles each use of
 * an import to a getter call, which makes the byte loops several times slower than in the build.
 * The imported modules must have no `export let` and no import cycle. Line numbers are preserved.
 */
const bindHotImports: Plugin = {
  name: 'bind-hot-imports',
  transform(code, file) {
    if (!path.relative(import.meta.dirname, file).startsWith(`src${path.sep}`)) return undefined;
    const transformed = code.replace(NAMED_IMPORT, (statement, names, _, specifier, offset) => {
      if (!HOT_MODULE_PATH.test(path.resolve(path.dirname(file), specifier))) return statement;
      const pattern = names.replaceAll(' as ', ': ');
      return `import * as __hot${offset} from '${specifier}'; const ${pattern} = __hot${offset};`;
    });
    return { code: transformed, map: null };
  },
};

export default defineConfig({
  plugins: [bindHotImports],
  test: {
    include: ['test/**/*.test.ts'],
    alias: [
      { find: /^bifocal\/kit$/, replacement: `${import.meta.dirname}/src/kit/index.ts` },
      {
        find: /^bifocal\/kit\/(\w+)$/,
        replacement: `${import.meta.dirname}/src/kit/$1/index.ts`,
      },
    ],
    // Test files share their modules, which saves loading and compiling the source for each.
    isolate: false,
    // The default is one less than the core count, which is a single worker on two cores.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // Lowers the input size at which worker threads start, so that fixtures are fast to generate.
    env: { BIFOCAL_THREADS_FROM: String(24 * 1024 * 1024) },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
