import { isAbsolute, join } from 'node:path';
import type { Environment, ProgramDirectories } from '../define/runtime-types.ts';

/** Loads `node:os` lazily, because the environment usually specifies the home directory. */
function getHomeDirectory(): string {
  return process.getBuiltinModule('node:os').homedir();
}

/**
 * Returns the directories of program `name`. XDG variables take precedence on every platform. The
 * `env-paths` package is not used because it reads only `process.env`.
 */
export function getProgramDirectories(name: string, env: Environment): ProgramDirectories {
  const getDirectory = (
    variable: string,
    unixPath: string,
    macPath: string,
    windowsPath: string,
  ): string => {
    const xdgDirectory = env[variable];
    if (xdgDirectory && isAbsolute(xdgDirectory)) return join(xdgDirectory, name);
    if (process.platform === 'win32') {
      return join(
        env.LOCALAPPDATA || join(getHomeDirectory(), 'AppData', 'Local'),
        name,
        windowsPath,
      );
    }
    return join(
      env.HOME || getHomeDirectory(),
      process.platform === 'darwin' ? `Library/${macPath}` : unixPath,
      name,
    );
  };
  // Lazy getters, because most runs need one directory and unoptimized `path.join` calls are slow.
  return {
    get cache() {
      return getDirectory('XDG_CACHE_HOME', '.cache', 'Caches', 'Cache');
    },
    get state() {
      return getDirectory('XDG_STATE_HOME', '.local/state', 'Application Support', 'State');
    },
    get config() {
      return getDirectory('XDG_CONFIG_HOME', '.config', 'Preferences', 'Config');
    },
  };
}
