import { exec } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { publint } from 'publint';
import { afterAll, beforeAll, test } from 'vitest';
import { PROJECT_ROOT } from '../support/sandbox.ts';

const temporaryDirectory = fs.realpathSync.native(
  fs.mkdtempSync(path.join(os.tmpdir(), 'bifocal-package-')),
);
const resolveTemporaryPath = (...parts: string[]) => path.join(temporaryDirectory, ...parts);
const [clone, tarball, largeFile] = [
  resolveTemporaryPath('clone'),
  resolveTemporaryPath('bifocal.tgz'),
  resolveTemporaryPath('large.json'),
];
const RECORD_COUNT = 260_000;
const INSTALL_TIMEOUT_MS = 600_000;

// The variables that `npm test` sets would affect the installs. Keep only the cache and registry.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(npm_(?!config_(cache|registry|userconfig)$)|git_|bifocal_)/i.test(name),
);
const env = {
  BIFOCAL_THREADS_FROM: process.env.BIFOCAL_THREADS_FROM,
  ...Object.fromEntries(inherited),
  XDG_CACHE_HOME: resolveTemporaryPath('cache'),
  XDG_STATE_HOME: resolveTemporaryPath('state'),
};

async function runShell(line: string, cwd: string, extraEnv = {}): Promise<string> {
  const running = promisify(exec)(line, { cwd, env: { ...env, ...extraEnv } });
  const rethrowWithOutput = (error: any) =>
    Promise.reject(new Error(`${error.message}\n${error.stdout}`));
  return (await running.catch(rethrowWithOutput)).stdout;
}

async function installPackage(name: string, specifier: string, isGlobal: boolean): Promise<string> {
  const directory = resolveTemporaryPath(name);
  fs.mkdirSync(directory);
  fs.writeFileSync(path.join(directory, 'package.json'), '{}');
  const scopeFlags = isGlobal ? `--global --prefix "${directory}"` : '';
  await runShell(
    `npm install ${scopeFlags} --prefer-offline --no-audit --no-fund "${specifier}"`,
    directory,
  );
  return directory;
}

interface PackResult {
  files: { path: string }[];
  size: number;
  filename: string;
}

async function packClone(): Promise<PackResult> {
  const output = await runShell('npm pack --json --silent', clone);
  const [result] = Object.values<PackResult>(JSON.parse(output));
  fs.renameSync(path.join(clone, result.filename), tarball);
  return result;
}

/** Not awaited in `beforeAll`, so that the installs from git run while the tarball is built. */
let pendingPack: Promise<PackResult>;

beforeAll(async () => {
  const files = (
    await runShell('git ls-files -z --cached --others --exclude-standard', PROJECT_ROOT)
  ).split('\0');
  for (const file of files.filter((name) => name && fs.existsSync(path.join(PROJECT_ROOT, name)))) {
    fs.cpSync(path.join(PROJECT_ROOT, file), path.join(clone, file));
  }
  const identity = '-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false';
  await runShell(`git init -q && git add -A && git ${identity} commit -qm copy`, clone);
  fs.symlinkSync(
    path.join(PROJECT_ROOT, 'node_modules'),
    path.join(clone, 'node_modules'),
    'junction',
  );
  // git ignores this file, so the installs from git still compile the kernels.
  fs.cpSync(
    path.join(PROJECT_ROOT, 'build', 'kernel-binary.js'),
    path.join(clone, 'build', 'kernel-binary.js'),
  );
  pendingPack = packClone();
  const formatRecord = (id: number) => `{"id":${id},"note":"${'x'.repeat(80)}"}`;
  fs.writeFileSync(
    largeFile,
    `[${Array.from({ length: RECORD_COUNT }, (_, id) => formatRecord(id)).join(',\n')}]`,
  );
}, INSTALL_TIMEOUT_MS);

afterAll(() => fs.rmSync(temporaryDirectory, { recursive: true, force: true, maxRetries: 5 }));

test.concurrent('the package is under 3 MB, passes publint, and includes third-party licenses', {
  timeout: INSTALL_TIMEOUT_MS,
}, async ({ expect }) => {
  const packed = await pendingPack;
  const bytes = new Uint8Array(fs.readFileSync(tarball));
  expect((await publint({ pack: { tarball: bytes.buffer } })).messages).toEqual([]);
  const topLevelNames = new Set(packed.files.map((file) => file.path.split('/')[0]));
  expect([...topLevelNames].filter((name) => !name!.endsWith('.md')).sort()).toEqual([
    'LICENSE',
    'dist',
    'man',
    'package.json',
  ]);
  expect(packed.size).toBeLessThan(3 * 2 ** 20);
  const licenses = fs.readFileSync(path.join(clone, 'dist', 'THIRD-PARTY-LICENSES.txt'), 'utf8');
  for (const name of ['valibot', '@modelcontextprotocol/server', 'fast-uri']) {
    expect(licenses).toMatch(new RegExp(`^${name} \\(.+\\)\n\n[^]{500}`, 'm'));
  }
});

test.concurrent.for([
  ['git URL', 'locally'],
  ['git URL', 'globally'],
  ['tarball', 'locally'],
  ['tarball', 'globally'],
])(
  'installed from a %s, %s, it runs queries, worker threads and async operations',
  { timeout: INSTALL_TIMEOUT_MS },
  async ([origin, scope], { expect }) => {
    if (origin === 'tarball') await pendingPack;
    const source = origin === 'tarball' ? tarball : `git+${pathToFileURL(clone)}`;
    const directory = await installPackage(`${origin![0]}-${scope}`, source, scope === 'globally');
    const globalBin = process.platform === 'win32' ? '' : 'bin';
    const bin = path.join(
      directory,
      scope === 'locally' ? 'node_modules/.bin' : globalBin,
      'bifocal',
    );
    const runBifocal = async (args: string, extraEnv = {}) =>
      JSON.parse(await runShell(`"${bin}" ${args}`, directory, extraEnv));

    fs.writeFileSync(path.join(directory, 'a.yaml'), '# comment\nsize: 2\n');
    expect(await runBifocal('where a.yaml --path .size')).toMatchObject({ line: 2, value: 2 });

    fs.writeFileSync(path.join(directory, 'a.tf'), 'locals {\n  size = 3\n}\n');
    expect(await runBifocal('query .locals.size a.tf')).toBe(3);

    const preloadScript = JSON.stringify(path.join(import.meta.dirname, 'wait-for-worker.cjs'));
    const lastId = await runBifocal(
      `get "${largeFile}" --path /${RECORD_COUNT - 1}/id --no-cache`,
      {
        NODE_OPTIONS: `--require ${preloadScript}`,
      },
    );
    expect(lastId).toBe(RECORD_COUNT - 1);
    expect(fs.existsSync(path.join(directory, 'claimed'))).toBe(os.availableParallelism() > 1);

    const { name } = await runBifocal('find size a.yaml --async');
    expect(await runBifocal(`operations wait ${name}`)).toMatchObject({
      status: 'succeeded',
      result: { total: 1 },
    });
  },
);

test.concurrent('a consumer project compiles against all three exports, and runs', {
  timeout: INSTALL_TIMEOUT_MS,
}, async ({ expect }) => {
  await pendingPack;
  const directory = await installPackage('typed', tarball, false);
  expect(
    fs.readdirSync(path.join(directory, 'node_modules')).filter((name) => name[0] !== '.'),
  ).toEqual(['bifocal']);
  for (const name of ['main.mts', 'main.cts']) {
    fs.copyFileSync(
      path.join(import.meta.dirname, 'consumer', 'main.ts'),
      path.join(directory, name),
    );
  }
  const compilerOptions = {
    // Under node16, CommonJS cannot import an ES module's types.
    ...{ module: 'node16', target: 'es2022', strict: true, skipLibCheck: false },
    ...{ types: ['node'], typeRoots: [path.join(PROJECT_ROOT, 'node_modules', '@types')] },
  };
  fs.writeFileSync(path.join(directory, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  await runShell(
    `node "${path.join(PROJECT_ROOT, 'node_modules', 'typescript', 'bin', 'tsc')}"`,
    directory,
  );
  for (const name of ['main.mjs', 'main.cjs']) {
    const printed = JSON.parse(await runShell(`node ${name}`, directory));
    expect(printed).toEqual([{ format: 'json', item: 2 }, 'not_found', true, true]);
  }
});
