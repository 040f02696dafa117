// Node loads this entry itself, because a chunk that `loadChunk` compiles cannot use `import()`.
import Module from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

type Resolve = (specifier: string, ...args: unknown[]) => unknown;

/** The parts of `Module` that Node 20's type declarations lack. */
interface ModuleLoader {
  registerHooks?(hooks: {
    resolve(specifier: string, context: unknown, next: Resolve): unknown;
  }): void;
  _resolveFilename: Resolve;
}

/**
 * Makes the specifier `bifocal` resolve to this installation. A plugin of a global installation
 * could not resolve it otherwise, and another copy would have its own format registry.
 */
function redirectPackageName(): void {
  const entryFile = join(__dirname, 'index.cjs');
  const result = { url: pathToFileURL(entryFile).href, shortCircuit: true };
  const loader = Module as unknown as ModuleLoader;
  if (loader.registerHooks) {
    loader.registerHooks({
      resolve: (specifier, context, next) =>
        specifier === 'bifocal' ? result : next(specifier, context),
    });
    return;
  }
  // Before Node 22.15, a hook is a module that runs in another thread, and `require` ignores it.
  const hook = `export const resolve = (specifier, context, next) =>
    specifier === 'bifocal' ? ${JSON.stringify(result)} : next(specifier, context);`;
  Module.register(`data:text/javascript,${encodeURIComponent(hook)}`);

  const resolveFilename = loader._resolveFilename.bind(Module);
  loader._resolveFilename = (specifier, ...args) =>
    specifier === 'bifocal' ? entryFile : resolveFilename(specifier, ...args);
}

redirectPackageName();

/** Evaluates the ES or CommonJS module at the absolute path `file`, once in each process. */
export async function importPlugin(file: string): Promise<void> {
  await import(pathToFileURL(file).href);
}
