import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parseSync } from 'rolldown/utils';
import { expect, test } from 'vitest';
import { BIN_PATH, createSandbox, PROJECT_ROOT } from '../../support/sandbox.ts';

const scripts = {
  bifocal: BIN_PATH,
  tickets: path.join(PROJECT_ROOT, 'build', 'examples', 'tickets.js'),
  fixture: path.join(import.meta.dirname, 'client-fixture.mjs'),
};

test('the generated modules contain only types, and the type tests pass', () => {
  const outputDirectory = path.join(PROJECT_ROOT, 'build', 'client-types');
  fs.mkdirSync(outputDirectory, { recursive: true });
  for (const [name, script] of Object.entries(scripts)) {
    const { stdout } = createSandbox().run(['contract', '--to', 'typescript'], { script });
    const { program, errors } = parseSync('types.ts', stdout);
    expect(errors).toEqual([]);
    for (const statement of program.body) expect(statement).toMatchObject({ exportKind: 'type' });
    fs.writeFileSync(path.join(outputDirectory, `${name}.ts`), stdout);
  }
  const tsc = path.join(PROJECT_ROOT, 'node_modules', '.bin', 'tsc');
  const { status, stdout } = spawnSync(tsc, ['-p', path.join(import.meta.dirname, 'types')], {
    encoding: 'utf8',
  });
  expect([stdout, status]).toEqual(['', 0]);
});

test.for([
  ['adapter', ['requireApproval', 'runWithJsonMode', 'setResult']],
  ['prompts', ['Separator', 'checkbox', 'confirm', 'editor', 'expand', 'input', 'number']],
  ['client', ['CommandError', 'createClient']],
] as const)('import and require of bifocal/kit/%s return the same values', ([entry, names]) => {
  const sandbox = createSandbox({
    'same.mjs': `import * as imported from 'bifocal/kit/${entry}';
      const required = process.getBuiltinModule('module').createRequire(import.meta.url)('bifocal/kit/${entry}');
      console.log(JSON.stringify(Object.keys(required).filter((name) => imported[name] === required[name])));`,
  });
  fs.mkdirSync(sandbox.resolvePath('node_modules'));
  fs.symlinkSync(PROJECT_ROOT, sandbox.resolvePath('node_modules/bifocal'), 'junction');
  expect(sandbox.run([], { script: 'same.mjs' }).json).toEqual(expect.arrayContaining([...names]));
});
