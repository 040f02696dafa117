/**
 * Loads the modules of `--plugin`. Their formats are parsed in memory, by the main thread, so worker
 * threads need no plugin.
 */
import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Context, Failure, resolvePath } from 'bifocal/kit';
import { hasCustomFormats } from '../../formats/registry.ts';

interface PluginImporter {
  importPlugin(file: string): Promise<void>;
}

function createPluginFailure(plugin: string, reason: string): Failure {
  const message = `--plugin ${plugin}: ${reason}`;
  return new Failure({ kind: 'usage', code: 'bad_plugin', message, facts: { plugin } });
}

/** `plugin` is a path, or else the name of a package that is installed for the directory `cwd`. */
function resolvePlugin(plugin: string, cwd: string): string {
  try {
    const file = resolvePath(cwd, plugin);
    const isFile = statSync(file, { throwIfNoEntry: false })?.isFile();
    return isFile ? file : createRequire(join(cwd, 'package.json')).resolve(plugin);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = code === 'MODULE_NOT_FOUND' ? 'No such file or installed package.' : message;
    throw createPluginFailure(plugin, reason);
  }
}

/** Loads `plugins` in order, and returns their absolute paths. */
export async function loadPlugins(plugins: readonly string[], ctx: Context): Promise<string[]> {
  ctx.startWatchdog();
  const files = plugins.map((plugin) => resolvePlugin(plugin, ctx.cwd));
  const { importPlugin } = createRequire(__filename)('./plugin-import.cjs') as PluginImporter;
  for (const [index, file] of files.entries()) {
    await importPlugin(file).catch((error: unknown) => {
      throw createPluginFailure(plugins[index], `The module failed to load: ${String(error)}`);
    });
  }
  if (hasCustomFormats()) return files;
  const reason = "The module registers no format. Call registerFormat, imported from 'bifocal'.";
  throw createPluginFailure(plugins[0], reason);
}
