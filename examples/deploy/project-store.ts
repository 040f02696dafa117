import fs from 'node:fs';
import path from 'node:path';
import { type Context, Failure } from 'bifocal/kit';

export interface Environment {
  name: string;
  version: string | null;
}

const DEFAULT_ENVIRONMENTS = ['staging', 'production'];

function listDirectory(directory: string): string[] {
  return fs.existsSync(directory) ? fs.readdirSync(directory) : [];
}

/**
 * The program's data in the user's state directory: `token`, `versions/v1/...`, and one file per
 * environment in `environments/` that contains its version. Every write is atomic.
 */
export class Project {
  private readonly root: string;

  constructor(ctx: Context) {
    this.root = ctx.folders.state;
  }

  hasToken(): boolean {
    return fs.existsSync(path.join(this.root, 'token'));
  }

  saveToken(token: string): void {
    this.writeAtomically('token', token);
  }

  listEnvironments(): Environment[] {
    const names = new Set([
      ...DEFAULT_ENVIRONMENTS,
      ...listDirectory(path.join(this.root, 'environments')),
    ]);
    return [...names].map((name) => ({ name, version: this.getDeployedVersion(name) }));
  }

  createEnvironment(name: string): Environment {
    try {
      if (!DEFAULT_ENVIRONMENTS.includes(name)) {
        fs.writeFileSync(path.join(this.ensureDirectory('environments'), name), '', { flag: 'wx' });
        return { name, version: null };
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    const message = `The environment ${name} already exists.`;
    throw new Failure({ kind: 'conflict', code: 'AlreadyExists', message });
  }

  getDeployedVersion(environment: string): string | null {
    const file = path.join(this.root, 'environments', environment);
    return (fs.existsSync(file) && fs.readFileSync(file, 'utf8')) || null;
  }

  deployVersion(environment: string, version: string): void {
    this.ensureDirectory('environments');
    this.writeAtomically(path.join('environments', environment), version);
  }

  getVersionDirectory(version: string): string {
    return path.join(this.root, 'versions', version);
  }

  getLatestVersion(): string {
    const number = this.getLatestVersionNumber();
    if (number > 0) return `v${number}`;
    const message = 'Nothing has been built yet.';
    throw new Failure({
      kind: 'not_found',
      code: 'NO_VERSION',
      message,
      retry: { command: 'build' },
    });
  }

  /**
   * Creates an empty directory on the same file system as `versions`, for `addVersion` to rename.
   */
  createStagingDirectory(): string {
    return fs.mkdtempSync(path.join(this.ensureDirectory('.'), 'staging-'));
  }

  addVersion(stagingDirectory: string): string {
    this.ensureDirectory('versions');
    for (let number = this.getLatestVersionNumber() + 1; ; number++) {
      try {
        fs.renameSync(stagingDirectory, this.getVersionDirectory(`v${number}`));
        return `v${number}`;
      } catch (error) {
        // Retry only if a concurrent build created this version first.
        if (!fs.existsSync(this.getVersionDirectory(`v${number}`))) throw error;
      }
    }
  }

  private getLatestVersionNumber(): number {
    const numbers = listDirectory(path.join(this.root, 'versions')).map(
      (name) => Number(name.slice(1)) || 0,
    );
    return Math.max(0, ...numbers);
  }

  private ensureDirectory(name: string): string {
    const directory = path.join(this.root, name);
    fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
    return directory;
  }

  private writeAtomically(name: string, text: string): void {
    const temporaryFile = path.join(this.ensureDirectory('.'), `temporary-${process.pid}`);
    fs.writeFileSync(temporaryFile, text, { mode: 0o600 });
    fs.renameSync(temporaryFile, path.join(this.root, name));
  }
}
