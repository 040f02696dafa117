/**
 * Builds the package when npm installs it from a clone or a git URL. This is plain JavaScript,
 * because it may run before the devDependencies are installed.
 */
import { execSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { env } = process;

function runNpm(args) {
  // Redirect standard output, which `npm pack --json` uses for its result.
  execSync(`npm ${args}`, { stdio: ['ignore', 2, 2] });
}

/**
 * To prepare a git dependency, npm runs `npm install` in a temporary clone. Under `-g` that install
 * is global too, so it creates a symlink to the clone at the package's install path, and the
 * package is deleted with the clone. This restores the empty directory that the symlink replaced.
 */
function undoGlobalLink() {
  const isGlobal = env.npm_config_global === 'true' || env.npm_config_location === 'global';
  if (!isGlobal || !env._PACOTE_NO_PREPARE_) return;
  const libraryDirectory = process.platform === 'win32' ? '' : 'lib';
  const installPath = join(
    env.npm_config_global_prefix,
    libraryDirectory,
    'node_modules',
    env.npm_package_name,
  );
  const isLink = lstatSync(installPath, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || realpathSync(installPath) !== realpathSync('.')) return;
  unlinkSync(installPath);
  mkdirSync(installPath);
}

undoGlobalLink();
// A global install omits devDependencies.
if (!existsSync('node_modules/rolldown')) {
  runNpm('ci --global=false --location=project --dry-run=false --include=dev --ignore-scripts');
}
runNpm('run build');
