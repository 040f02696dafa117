/** Checks bifocal against its published contract, manuals, skill and MCP tool definitions. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { testProgram } from 'bifocal/kit/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { GENERATED_FILES } from '../../../scripts/generated-files.ts';
import { bifocal } from '../../../src/commands/program.ts';
import { parseArguments, resolveRoute } from '../../../src/kit/argv/parse-arguments.ts';
import { listCommands } from '../../../src/kit/define/command-lookup.ts';
import { isTool } from '../../../src/kit/define/define-command.ts';
import { summarizeArgv } from '../../../src/kit/run/command-line.ts';
import { connectMcpClient, createExampleSandbox } from '../../support/mcp-client.ts';
import { type Sandbox, startProcess } from '../../support/processes.ts';
import { BIN_PATH, createSandbox, PROJECT_ROOT, type RunResult } from '../../support/sandbox.ts';

const contract = JSON.parse(
  spawnSync(process.execPath, [BIN_PATH, 'contract'], { encoding: 'utf8' }).stdout,
);
const dataCommands = listCommands(bifocal).filter(([, command]) => isTool(command));
const ajv = new Ajv2020({ strict: false, code: { optimize: false } });
/** Ajv caches a compiled schema by its identity. */
const closedSchemas = new Map<object, object>();

/** Sets `additionalProperties: false` on every object in `schema`, except on error objects. */
function forbidExtraProperties(schema: object): object {
  const closedSchema =
    closedSchemas.get(schema) ??
    JSON.parse(JSON.stringify(schema), (_key, value) =>
      value?.type === 'object' && value.properties && !value.properties.code
        ? { additionalProperties: false, ...value }
        : value,
    );
  closedSchemas.set(schema, closedSchema);
  return closedSchema;
}

/** Like `sandbox.run`, but asynchronous, so that several processes can run in parallel. */
function runBifocal(sandbox: Sandbox, args: string[]): Promise<RunResult> {
  const { child, done } = startProcess(sandbox, args, {}, BIN_PATH);
  child.stdin.end();
  return done;
}

function expectValid(schema: object, data: unknown): void {
  expect(ajv.validate(schema, data) ? [] : ajv.errors, JSON.stringify(data)).toEqual([]);
}

function expectMatchesContract(name: string, result: RunResult): void {
  const { errors, output, forms } = contract.commands[name];
  if (result.stderr) {
    expectValid(contract.schemas.error, JSON.parse(result.stderr));
    expect(errors).toHaveProperty(result.error.kind, result.status);
  } else if (!output) {
    expect(forms).toContain('text');
  } else if (forms.includes('text') && !/^\{\n {2}"file"/.test(result.stdout)) {
    expect(result.status).toBe(0);
  } else if (result.json.dryRun) expectValid(contract.schemas.dryRun, result.json);
  else expectValid(forbidExtraProperties(output), result.json);
}

test('the build does not break the committed contract', () => {
  const { json } = createSandbox().run([
    'contract',
    '--against',
    path.join(PROJECT_ROOT, 'contract.json'),
  ]);
  expect(json).toEqual({ ok: true, breaks: [] });
});

test.each(Object.entries(GENERATED_FILES))('%s is what `npm run generate` writes', (file, args) => {
  expect(fs.readFileSync(path.join(PROJECT_ROOT, file), 'utf8')).toBe(
    createSandbox().run(args).stdout,
  );
});

test('the examples match the contract, on the command line and over MCP', async () => {
  const serverSandbox = createExampleSandbox();
  const { call, tools } = await connectMcpClient(serverSandbox, BIN_PATH);
  for (const [name, { examples = [] }] of dataCommands) {
    expect(examples, name).not.toEqual([]);
    const results = await Promise.all(
      examples.map(({ args }) => runBifocal(createExampleSandbox(), [name, ...args])),
    );
    const { inputSchema } = tools.find((tool) => tool.name === name)!;
    for (const [index, { args }] of examples.entries()) {
      const argv = [name, ...args];
      const result = results[index]!;
      expect(result.stderr && result.error.kind, argv.join(' ')).toMatch(/^(needs_approval)?$/);
      expectMatchesContract(name, result);

      const rewrittenArgv = await bifocal.rewrite!(
        argv,
        summarizeArgv(resolveRoute(bifocal, argv), 'program'),
      );
      const { providedInputs } = parseArguments(resolveRoute(bifocal, rewrittenArgv));
      if (!ajv.validate(inputSchema, providedInputs)) continue;
      const cwd = `${name}-${index}`;
      fs.cpSync(path.join(PROJECT_ROOT, 'examples', 'data'), serverSandbox.resolvePath(cwd), {
        recursive: true,
      });
      const { error, text } = await call(name, { ...providedInputs, cwd });
      expect(error?.kind, `${argv.join(' ')}: ${text}`).toBe(
        result.stderr ? 'needs_approval' : undefined,
      );
    }
  }
});

describe.each(dataCommands)('%s', (name, { examples = [] }) => {
  test('its errors match the contract', async () => {
    const sandbox = createExampleSandbox();
    sandbox.write('broken.json', '{"a": [1,\n');
    sandbox.write('unknown', 'some words\n');
    const { args } = examples[0]!;
    const replaceFileArguments = (file: string) =>
      args.map((argument) => (fs.existsSync(sandbox.resolvePath(argument)) ? file : argument));
    // `merge` merges a file that it cannot parse by line.
    const badFiles =
      name === 'merge' ? ['missing.json'] : ['missing.json', 'broken.json', 'unknown'];
    const calls = [
      ...badFiles.map(replaceFileArguments),
      ...[['--path', '.nowhere'], ['--max-size', '1'], ['--nonsense']].map((extraArgs) => [
        ...args,
        ...extraArgs,
      ]),
    ];
    const tester = testProgram(bifocal, { cwd: sandbox.cwd });
    onTestFinished(tester.dispose);
    for (const [index, call] of calls.entries()) {
      // The first call runs the binary. The others run the same program in this process.
      const argv = [name, ...call];
      const result = await (index === 0 ? runBifocal(sandbox, argv) : tester.run(argv));
      expect(result.status, argv.join(' ')).not.toBe(0);
      expectMatchesContract(name, result);
    }
  });
});

test("the kit's built-in commands match the contract", () => {
  const sandbox = createExampleSandbox();
  const started = sandbox.run(['find', 'name', 'shop.json', '--async']).json;
  expectValid(forbidExtraProperties(contract.schemas.operation), started);
  for (const subcommand of ['wait', 'describe', 'cancel']) {
    expectMatchesContract(
      `operations ${subcommand}`,
      sandbox.run(['operations', subcommand, started.name]),
    );
    expectMatchesContract(
      `operations ${subcommand}`,
      sandbox.run(['operations', subcommand, 'none']),
    );
  }
  expectMatchesContract('operations list', sandbox.run(['operations', 'list']));
  expectMatchesContract('doctor', sandbox.run(['doctor']));
  expectMatchesContract('skill', sandbox.run(['skill', '--install', 'skills']));
  expectMatchesContract('contract', sandbox.run(['contract', '--against', 'shop.json']));
  expectValid(contract.commands.contract.output, contract);
});

test('the skill is valid, and each of its commands succeeds', () => {
  const { stdout: skill } = createSandbox().run(['skill']);
  expect(parseYaml(skill.split('---\n')[1]!)).toMatchObject({ name: 'bifocal' });
  for (const [name] of dataCommands)
    expect(skill).toMatch(new RegExp(`bifocal ${name} |\`${name}\``));
  const lines = skill.match(/^bifocal .*/gm)!;
  expect(lines.length).toBeGreaterThan(10);
  const { cwd, env } = createExampleSandbox();
  for (const line of lines) {
    const script = `bifocal() { "$NODE" "$BIN" "$@"; }; ${line}`;
    const run = spawnSync('sh', ['-c', script], {
      cwd,
      env: { ...env, NODE: process.execPath, BIN: BIN_PATH },
    });
    expect([line, String(run.stderr), run.status]).toEqual([line, '', 0]);
  }
});

async function startServer() {
  const rows = Array.from({ length: 600 }, (_, id) => ({ id, note: 'é'.repeat(100) }));
  const sandbox = createSandbox({
    'rows.json': JSON.stringify(rows),
    '../secret.json': '{}',
    'slow.json': `["${'a'.repeat(60)}"]`,
  });
  return { sandbox, rows, ...(await connectMcpClient(sandbox, BIN_PATH)) };
}

test('over MCP, listings are paginated within the size limit, and too_large has a retryCall', async () => {
  const { call, callNextTool, tools, rows } = await startServer();
  expect(tools.map(({ name }) => name)).toEqual(dataCommands.map(([name]) => name));

  let page = await call('outline', { file: 'rows.json', depth: 2, limit: 0 });
  let entryCount = page.data.entries.length;
  while (page.data.truncated) {
    expect(Buffer.byteLength(page.text)).toBeLessThanOrEqual(32768);
    page = await callNextTool(page.data.nextCall);
    entryCount += page.data.entries.length;
  }
  expect(entryCount).toBe(1 + rows.length * 3);

  const { error } = await call('get', { file: 'rows.json' });
  expect(error.kind).toBe('too_large');
  expect((await callNextTool(error.retryCall)).data.entries[0].length).toBe(rows.length);
});

test('over MCP, commands read the results of earlier edits, preserve number literals and convert files', async () => {
  const { call, sandbox } = await startServer();
  await call('get', { file: 'rows.json', path: '.[0].id' });
  await call('set', { file: 'rows.json', path: '.[0].id', value: '9007199254740993' });
  expect((await call('get', { file: 'rows.json', path: '.[0].id' })).text).toBe('9007199254740993');
  expect((await call('where', { file: 'rows.json', path: '.[0].id' })).data.value).toBe(
    '9007199254740993',
  );

  sandbox.write('small.yaml', 'a: 1\n');
  const pretty = '{\n  "a": 1\n}\n';
  expect((await call('convert', { file: 'small.yaml', to: 'json' })).data).toEqual({
    text: pretty,
  });
  await call('convert', { file: 'small.yaml', output: 'small.json' });
  expect(sandbox.read('small.json')).toBe(pretty);
  expect((await call('find', { pattern: 'a', file: 'small.yaml' })).data.total).toBe(1);
  expect((await call('get', { file: 'a\0b' })).error.kind).toBe('usage');
});

test('over MCP, commands are confined to the root and enforce timeout', async () => {
  const { call, sandbox } = await startServer();
  expect((await call('get', { file: '../secret.json' })).error.code).toBe('outside_root');
  sandbox.write('../schema.json', '{"const": "secret"}');
  sandbox.write('refers.json', '{"$ref": "../schema.json"}');
  fs.symlinkSync('../schema.json', sandbox.resolvePath('link.json'));
  for (const schema of [
    'refers.json',
    'link.json',
    '../schema.json#/../work/x',
    'link.json#/const',
  ]) {
    const { error: rejection } = await call('check', { files: ['slow.json'], schema });
    expect(rejection?.message, schema).toMatch(/is outside|out of bounds/);
  }
  expect((await call('find', { pattern: 'secret', files: ['.'] })).data.total).toBe(0);
  expect((await call('get')).error.code).toBe('no_input');
  const backtrackingSearch = { pattern: '(a+)+\\1b', files: ['slow.json'], timeout: 0.5 };
  expect((await call('find', backtrackingSearch)).error.kind).toBe('timeout');
});

test('every file input is declared as a path, so that it is confined to the root', () => {
  const undeclaredPaths = dataCommands.flatMap(([name]) => {
    const { positionals, options } = contract.commands[name];
    return [...positionals, ...options].filter(
      (input) =>
        // The handler confines the file of a NAME=FILE pair, which the tests of `query` verify.
        !input.path &&
        /(?<!NAME )FILE|DIR|^(files?|output|schema)$/.test(input.placeholder ?? input.name),
    );
  });
  expect(undeclaredPaths).toEqual([]);
});
