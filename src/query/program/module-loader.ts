/** Finds the files of `import` and `include`. */
import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { Fault } from '../../errors.ts';
import { attachFile, toReadFault } from '../../io/file-error.ts';
import type { ModuleLoader, ModuleRequest } from '../../language/compile-program.ts';
import { readNodeValue, referenceNode } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { parseJsonTree } from '../../value/value-json.ts';
import type { FileAccess } from './program-options.ts';

type PathResolver = FileAccess['resolvePath'];

/** Calls `read`, and attributes its error to `file`. */
function withFileContext<Result>(file: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    const fault = toReadFault(error);
    throw fault instanceof Fault ? attachFile(fault, file) : fault;
  }
}

export function readProgramFile(file: string, resolvePath: PathResolver): string {
  return withFileContext(file, () => readFileSync(resolvePath(file), 'utf8'));
}

/** Returns the array of all values in `json`. */
function parseValues(json: string): Value {
  const tree = parseJsonTree(json);
  const cursor = tree.createCursor();
  return tree.isSequence ? referenceNode(cursor) : [readNodeValue(cursor)];
}

/** Searches a directive's `search` entry, then `libraryPath`, then the importer's directory. */
export function createModuleLoader(
  libraryPath: readonly string[],
  resolvePath: PathResolver,
): ModuleLoader {
  function findFile(
    { path, search, importer }: ModuleRequest,
    extension: string,
  ): string | undefined {
    const baseDirectory = importer === undefined ? '.' : dirname(importer);
    const searchPath = [search]
      .flat()
      .filter((directory) => typeof directory === 'string')
      .map((directory) => (isAbsolute(directory) ? directory : join(baseDirectory, directory)));
    return [...searchPath, ...libraryPath, baseDirectory]
      .flatMap((directory) => [join(directory, path), join(directory, path, basename(path))])
      .map((stem) => stem + extension)
      .find((file) => isFile(resolvePath(file)));
  }
  return {
    loadModule(request) {
      const file = findFile(request, '.jq');
      return file === undefined ? undefined : { file, text: readProgramFile(file, resolvePath) };
    },
    loadData(request) {
      const file = findFile(request, '.json');
      if (file === undefined) return undefined;
      return withFileContext(file, () => parseValues(readProgramFile(file, resolvePath)));
    },
  };
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
