import { chmodSync } from 'node:fs';
import { defineConfig, type RolldownOptions } from 'rolldown';
import {
  disableZstdFetch,
  emitModuleEntry,
  loadBuiltinsWithoutRequire,
  saveBytecode,
} from './scripts/rolldown-plugins.ts';

/** Returns a chunk of the modules that match `patterns`, and their dependencies not in an earlier one. */
function createGroup(name: string, ...patterns: string[]): { name: string; test: RegExp } {
  const source = `(src|build)/(${patterns.join('|')})\\.[jt]s$`;
  return { name, test: new RegExp(source.replaceAll('/', String.raw`[\\/]`)) };
}

// CommonJS, because Node starts it faster than an ES module. Libraries are bundled, and every
// `import()` becomes a chunk that is read only when it is needed.
export default defineConfig([
  {
    input: {
      main: 'src/bin.ts',
      index: 'src/index.ts',
      'worker-main': 'src/worker.ts',
      'viewer-task': 'src/commands/view/task-entry.ts',
      'kit-main': 'src/kit/bundle-entry.ts',
      'kit-testing': 'src/kit/testing/index.ts',
      'kit-adapter': 'src/kit/adapter/index.ts',
      'kit-prompts': 'src/kit/prompts/index.ts',
      'kit-client': 'src/kit/client/index.ts',
    },
    platform: 'node',
    tsconfig: 'tsconfig.json',
    plugins: [disableZstdFetch(), loadBuiltinsWithoutRequire(), saveBytecode()],
    // The scanner's constants must be literals, also where another chunk defines them.
    optimization: { inlineConst: { mode: 'all' } },
    // Importing `Failure` from the kit's index must not bring the rest of the kit with it.
    treeshake: { moduleSideEffects: [{ test: /src[\\/]kit[\\/]/, sideEffects: false }] },
    output: {
      dir: 'dist',
      cleanDir: true,
      format: 'cjs',
      strict: true,
      // Less text to parse at start-up. Set READABLE=1 to read a profile.
      minify: !process.env.READABLE,
      dynamicImportInCjs: false,
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      // Each file that is read costs start-up time, so what every run needs of the kit is one.
      codeSplitting: {
        groups: [
          createGroup(
            'kit-values',
            'errors',
            'formats/(format|syntax-options)',
            'kit/(failure|raw-json|resolve-path)',
            'library/library-error',
          ),
          createGroup('kit-core', 'kit/(create-program|run/invoke)'),
          createGroup('definitions', 'commands/program'),
          // Calls between chunks go through getters, which hot loops must not.
          createGroup(
            'engine',
            'engine/(?!batch/).*',
            'kernel-binary',
            'source/(open|index-cache)',
            'io/(directory-walk|spool)',
            'formats/(json/parse|shared/input-validation|shared/rows/column-table)',
            'parallel/(run-job|buffer-pool)',
            'query/(resolve-target|run-query|entry|page|duplicate-key-tracker|offset-ranges|get)',
          ),
          createGroup(
            'command-io',
            'commands/shared/(open-input|output-limit)',
            'commands/get/handler',
          ),
          createGroup(
            'value',
            'value/(value|value-json|decimal|compare-values|node-origin|node-reference)',
          ),
          createGroup('language', 'language/(compiler/executable|syntax/parser|runtime/.*)'),
          createGroup('records', 'query/records/record-scan'),
          createGroup(
            'program',
            'query/program/(run-program|program-output|program-options|program-variables)',
          ),
          createGroup(
            'batch',
            'engine/batch/.*',
            'language/planner/(record-filter|used-fields)',
            'value/(value-map|transfer-value)',
            'query/select/projection-layout',
          ),
          createGroup(
            'select',
            'query/select/(match-jobs|resolve-selector|print-matches|count-matches)',
            'query/spool-output',
          ),
          createGroup('rows', 'formats/shared/rows/(row-reader|row-chunk-index)'),
          createGroup('transcript', 'formats/shared/(transcript/.*|in-memory-reader)'),
        ],
      },
    },
  },
  ...['bin', 'worker', 'kit', 'plugin-import'].map(
    (name): RolldownOptions => ({
      input: `src/startup/${name}.ts`,
      platform: 'node',
      plugins: [
        { name: 'executable', writeBundle: () => chmodSync(`dist/${name}.cjs`, 0o755) },
        name === 'kit' && emitModuleEntry('kit.mjs'),
      ],
      output: { file: `dist/${name}.cjs`, format: 'cjs', strict: true, minify: true },
    }),
  ),
  // The examples use the built package as any other program would.
  {
    input: {
      deploy: 'examples/deploy/main.ts',
      tickets: 'examples/tickets/main.ts',
      team: 'examples/team/main.ts',
    },
    platform: 'node',
    external: [/^bifocal\/kit/, 'commander'],
    output: { dir: 'build/examples', cleanDir: true, chunkFileNames: 'chunks/[name]-[hash].js' },
  },
]);
