import fs from 'node:fs';
import path from 'node:path';
import * as source from 'bifocal/kit';
import { expect, test } from 'vitest';
import { createSandbox, PROJECT_ROOT } from '../support/sandbox.ts';

test('kit.cjs has every export of the kit, identical to that of kit-main.cjs', () => {
  const quoteDistPath = (name: string) => JSON.stringify(path.join(PROJECT_ROOT, 'dist', name));
  const sandbox = createSandbox({
    'same.cjs': `const [kit, bundlerKit] = [require(${quoteDistPath('kit.cjs')}), require(${quoteDistPath('kit-main.cjs')})];
      console.log(JSON.stringify(Object.keys(kit).filter((name) => kit[name] === bundlerKit[name])));`,
  });
  expect(sandbox.run([], { script: 'same.cjs' }).json.sort()).toEqual(Object.keys(source).sort());
});

test('import and require return the same values, and import resolves to an ES module', () => {
  const sandbox = createSandbox({
    'same.mjs': `import defaultExport, * as kit from 'bifocal/kit';
      const entry = import.meta.resolve('bifocal/kit').split('/').pop();
      const required = process.getBuiltinModule('module').createRequire(import.meta.url)('bifocal/kit');
      const identical = Object.keys(kit).filter((name) => kit[name] === required[name] && kit[name] === defaultExport[name]);
      console.log(JSON.stringify({ identical, entry }));`,
  });
  fs.mkdirSync(sandbox.resolvePath('node_modules'));
  fs.symlinkSync(PROJECT_ROOT, sandbox.resolvePath('node_modules/bifocal'), 'junction');
  const exportNames = Object.keys(source).sort();
  expect(sandbox.run([], { script: 'same.mjs' }).json).toEqual({
    identical: exportNames,
    entry: 'kit.mjs',
  });
});
