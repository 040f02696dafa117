import fs from 'node:fs';
import path from 'node:path';
import { choice, command, filter, flag, integer, string } from 'bifocal/kit';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { createDemoProgram } from '../demo-program.ts';

const Tree: v.GenericSchema = v.object({ id: v.number(), children: v.array(v.lazy(() => Tree)) });
const RenamedTree: v.GenericSchema = v.object({
  key: v.number(),
  children: v.array(v.lazy(() => RenamedTree)),
});

const fields = {
  name: v.string(),
  size: v.nullable(v.number()),
  kind: v.picklist(['a', 'b']),
  items: v.array(v.object({ line: v.number() })),
  counts: v.record(v.string(), v.number()),
  either: v.union([v.object({ left: v.string() }), v.object({ right: v.string() })]),
  tree: Tree,
};
const positionals = { from: string(), to: string({ many: true }) };
const options = {
  limit: integer({ short: 'l', default: 5, min: 0, env: 'LIMIT' }),
  style: choice({ choices: ['x', 'y'] }),
  quiet: flag(),
};
const baseCommand = {
  summary: 'List',
  readOnly: true,
  positionals,
  options,
  output: v.object(fields),
  run() {},
};

const overrideFields = (changes: object) => ({
  output: v.object(
    Object.fromEntries(Object.entries({ ...fields, ...changes }).filter(([, schema]) => schema)),
  ),
});
const overrideOptions = (changes: object) => ({ options: { ...options, ...changes } });

/** Compares `baseCommand` plus `changes` with its original contract, transformed by `edit`. */
async function compareContracts(
  changes: object,
  settings = {},
  edit = (text: string): string | Buffer => text,
) {
  const { stdout } = await createDemoProgram({ list: baseCommand }).run('contract');
  const { run, tester } = createDemoProgram({ list: { ...baseCommand, ...changes } }, settings);
  fs.writeFileSync(path.join(tester.home, 'old.json'), edit(stdout));
  return run('contract --against old.json');
}

test.each<[string, object, object?]>([
  ['The command was removed or renamed.', {}, { commands: { ls: baseCommand } }],
  [
    'The option --quiet was removed or renamed.',
    { options: { limit: options.limit, style: options.style } },
  ],
  [
    'The option --quiet changed type from flag to string.',
    overrideOptions({ quiet: string({ default: false as any }) }),
  ],
  [
    'The option --quiet changed its default from false to true.',
    overrideOptions({ quiet: flag({ default: true }) }),
  ],
  [
    'The option --style is now required.',
    overrideOptions({ style: { ...options.style, required: true } }),
  ],
  [
    'The option --style is now required.',
    overrideOptions({ style: { ...options.style, ask: 'Which?' } }),
  ],
  [
    "The option --style no longer accepts 'y'.",
    overrideOptions({ style: choice({ choices: ['x', 'z'] }) }),
  ],
  [
    'The option --limit is no longer -l.',
    overrideOptions({ limit: { ...options.limit, short: 'n' } }),
  ],
  [
    'The option --limit is no longer read from LIMIT.',
    overrideOptions({ limit: { ...options.limit, env: 'N' } }),
  ],
  [
    'The option --limit now has a minimum of 1.',
    overrideOptions({ limit: { ...options.limit, min: 1 } }),
  ],
  ['The new option --key is required.', overrideOptions({ key: string({ required: true }) })],
  [
    'The argument TO has moved.',
    { positionals: { from: string(), via: string(), to: positionals.to } },
  ],
  [
    'The argument TO no longer accepts several values.',
    { positionals: { from: string(), to: string() } },
  ],
  ['The command is no longer read-only.', { readOnly: false }],
  ['The command can now fail with needs_approval.', { approval: true }],
  ['The result is no longer json.', { forms: ['text'] }],
  ['The field .items.line now needs --verbose.', { detail: ['items.line', 'added'] }],
  [
    'In the result, .name was removed or renamed.',
    overrideFields({ name: undefined, title: v.string() }),
  ],
  ['In the result, .name may now be absent.', overrideFields({ name: v.optional(v.string()) })],
  [
    'In the result, .name changed type from string to string or null.',
    overrideFields({ name: v.nullable(v.string()) }),
  ],
  [
    'In the result, .kind no longer has the value "b".',
    overrideFields({ kind: v.picklist(['a', 'c']) }),
  ],
  [
    'In the result, .items[].line changed type from number to string.',
    overrideFields({ items: v.array(v.object({ line: v.string() })) }),
  ],
  [
    'In the result, .counts[] changed type from number to string.',
    overrideFields({ counts: v.record(v.string(), v.string()) }),
  ],
  [
    'In the result, .either.right was removed or renamed.',
    overrideFields({ either: v.object({ left: v.string() }) }),
  ],
  ['In the result, . changed type from object to anything.', { output: undefined }],
  ['Errors now go to stdout.', {}, { convention: { ...filter, errors: 'stdout' } }],
  [
    'The status of io changed from 3 to 1.',
    {},
    { convention: { ...filter, statuses: { ...filter.statuses, io: 1 } } },
  ],
])('%s', async (message, changes, settings) => {
  const { status, json } = await compareContracts(changes, settings);
  expect([status, json.ok, json.breaks.map((change: any) => change.message)]).toEqual([
    1,
    false,
    [message],
  ]);
});

test('a breaking change is detected inside a recursive schema', async () => {
  const { json } = await compareContracts(overrideFields({ tree: RenamedTree }));
  expect(json.breaks[0]).toEqual({
    command: 'list',
    message: 'In the result, .tree.id was removed or renamed.',
  });
});

test.each<[string, object, object?]>([
  ['no change', {}],
  ['new wording and a new version', { summary: 'Other' }, { version: '2.0.0' }],
  [
    'a new command',
    {},
    { commands: { list: baseCommand, more: command({ summary: 'More', run() {} }) } },
  ],
  [
    'a new option and choice',
    overrideOptions({ added: string(), style: choice({ choices: ['x', 'y', 'z'] }) }),
  ],
  [
    'a new field and value',
    overrideFields({ added: v.string(), kind: v.picklist(['a', 'b', 'c']) }),
  ],
  ['a narrower type', overrideFields({ size: v.pipe(v.number(), v.integer()) })],
  ['--async, and a new kind of error', { long: true, errors: ['conflict'] }],
])('%s is compatible', async (_, changes, settings) => {
  expect(await compareContracts(changes, settings)).toMatchObject({
    status: 0,
    json: { ok: true, breaks: [] },
  });
});

test('a contract file may be UTF-16 with CRLF, as PowerShell writes it', async () => {
  const encodeAsUtf16 = (text: string) =>
    Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  expect((await compareContracts({}, {}, encodeAsUtf16)).json.ok).toBe(true);
});

test.each<[string, (text: string) => string]>([
  ['newer_contract', (text) => text.replace('"schemaVersion": 1', '"schemaVersion": 2')],
  ['other_program', (text) => text.replace('"program": "demo"', '"program": "other"')],
  ['not_a_contract', (text) => text.slice(0, 100)],
  ['not_a_contract', () => '{"name": "a package"}'],
  ['not_a_contract', () => 'null'],
])('an unusable contract file fails with %s', async (code, edit) => {
  expect((await compareContracts({}, {}, edit)).error.code).toBe(code);
});

test("a schema library's own JSON Schema is used, without additionalProperties: false", async () => {
  const expectedSchema = { type: 'object', properties: { n: { type: 'number' } } };
  const jsonSchema = { output: () => ({ ...expectedSchema, additionalProperties: false }) };
  const schema = { '~standard': { vendor: 'other', validate: () => ({}), jsonSchema } };
  const { json } = await createDemoProgram({ list: { ...baseCommand, output: schema } }).run(
    'contract',
  );
  expect(json.commands.list.output).toEqual(expectedSchema);
});

test('the previous contract can be read from standard input', async () => {
  const { stdout: stdin } = await createDemoProgram({ list: command(baseCommand) }).run('contract');
  const { status, json } = await createDemoProgram({}).run('contract --against -', { stdin });
  expect([status, json.breaks]).toEqual([
    1,
    [{ command: 'list', message: 'The command was removed or renamed.' }],
  ]);
});
