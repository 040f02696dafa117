import { expect, test } from 'vitest';
import { createSandbox } from '../../support/sandbox.ts';

const FILES = { 'a.xml': '<r><d id="1">x</d><e><d>y</d><d>z</d></e></r>' };

test.each([
  ['query', '[.r.d[]]'],
  ['edit', 'del(.r.d[])'],
])('%s %j on a single element is a usage error', (command, program) => {
  expect(createSandbox(FILES).run([command, program, 'a.xml']).error).toMatchObject({
    code: 'single_element',
    retry: expect.stringMatching(/--array[ =]d/),
  });
});

test('an array, a pipe and a constructed object can be iterated', () => {
  const program = '[.r.e.d[], (.r.d | .[]), ({d: [2]} | .d[])]';
  const { stdout } = createSandbox(FILES).run(['query', program, 'a.xml']);
  expect(JSON.parse(stdout)).toEqual(['y', 'z', '1', 'x', 2]);
});
