import { expect, test } from 'vitest';
import { applyEdit, openText, parseText } from '../../edit/in-memory-edit.ts';
import { type Consumer, matchValues, verifyRoundTrip } from '../ini/consumer-round-trip.ts';

const ENV_FILE = {
  file: '.env',
  assignments: ['=old', '="$HOME" # comment', "='old'", '=', '= # comment'],
  minWrittenFraction: 0.8,
};

const CONSUMERS: Consumer[] = [
  {
    ...ENV_FILE,
    program: 'sh',
    readValues: (run, keys) => {
      const words = keys.map((key) => `${key} "$${key}"`).join(' ');
      const output = run('sh', '-c', `. ./.env; printf '%s=%s\\0' ${words}`);
      return matchValues(output, /(\w+)=([^\0]*)\0/g);
    },
  },
  {
    ...ENV_FILE,
    program: 'node',
    readValues: (run, keys) => {
      const script = `JSON.stringify({ ...process.env }, ${JSON.stringify(keys)})`;
      return JSON.parse(run(process.execPath, '--env-file=.env', '-p', script));
    },
  },
];

test.each(CONSUMERS)('$program reads back random values', verifyRoundTrip);

test.each([
  [`A='it'"'"'s'`, { A: "it's" }],
  ["A='it'\\''s' # comment", { A: "it's" }],
  ['A="$HOME"/bin', { A: '$HOME/bin' }],
  ['A={"a":"b"}', { A: '{"a":"b"}' }],
  ["A='it's'\nB='b'", { A: "'it's'", B: 'b' }],
])('parses %j', async (source, expected) => {
  expect(await parseText('.env', source)).toEqual(expected);
});

test.each([
  ['$HOME', "'$HOME'", false],
  ['"$HOME"', '"\\$HOME"', false],
  ['"$A\\$A"', '"\\$A$A"', false],
  ['~/bin', '"~/bin"', false],
  ['$HOME', '"$HOME"', true],
  ['"5$"', "'5$'", true],
])('the annotations of %s and %s are equal: %s', async (left, right, isEqual) => {
  const getAnnotation = async (literal: string): Promise<string | undefined> => {
    const source = await openText('.env', `A=${literal}\n`);
    const cursor = source.createCursor();
    cursor.gotoFirstChild();
    return source.reader.positions.getAnnotation?.(cursor.nodeStartOffset);
  };
  expect((await getAnnotation(left)) === (await getAnnotation(right))).toBe(isEqual);
});

test.each([
  [{ path: '.A', value: 'null' }, /no null value/],
  [{ path: '.A', string: "it's $5" }, /cannot contain/],
  [{ path: '."a-b"', string: 'x', create: true }, /not a valid variable name/],
])('rejects %j', async (request, message) => {
  await expect(applyEdit(await openText('.env', 'A=1\n'), request)).rejects.toThrow(message);
});

test('setting the text of a variable reference makes it literal', async () => {
  const source = await openText('.env', 'A=$HOME\n');
  expect(await applyEdit(source, { path: '.A', string: '$HOME' })).toBe("A='$HOME'\n");
});
