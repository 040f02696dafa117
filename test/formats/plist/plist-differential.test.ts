import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { edit, open } from '../../../src/index.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { canRun } from '../parquet/oracle-programs.ts';
import {
  createValueArbitrary,
  readWithPlistlib,
  type TypedValue,
  toJsonText,
  writeWithPlistlib,
} from './plistlib-oracle.ts';

/** Returns arrays of `length` random items. */
function sampleArrays(seed: number, numRuns: number, length: number): TypedValue[][] {
  const arbitrary = fc.array(createValueArbitrary(3), { minLength: length, maxLength: length });
  return fc.sample(arbitrary, { seed, numRuns });
}

const toArray = (items: TypedValue[]): TypedValue => ['array', items];

/** Applies one of several layouts to the output of plistlib. */
function changeLayout(text: string, index: number): string {
  if (index % 4 === 1) return text.replace(/(?<=>)(?<!<string>|<key>)\n\t*(?=<)/g, '');
  if (index % 4 === 2) return text.replace(/<\/key>\n\t*/g, '</key> ').replaceAll('\n', '\r\n');
  return index % 4 === 3
    ? text.replace(/(?<=<\/\w+>)\n(\t+)/g, ' <!-- x -->\n$1<!-- y -->\n$1')
    : text;
}

describe.skipIf(!canRun('python3', '-c', 'import plistlib'))('against plistlib', () => {
  test('its files are read, and conversions keep every type', async () => {
    const arrays = sampleArrays(1, 48, 3);
    const outputs: string[] = [];
    for (const [index, text] of writeWithPlistlib(arrays.map(toArray)).entries()) {
      const document = await open({ text: changeLayout(text, index) });
      expect((await document.json({ indent: 0 })).trim()).toBe(toJsonText(toArray(arrays[index])));
      for (const path of ['.', '.[1]', '.[]'])
        outputs.push(await document.convert({ to: 'plist', path, indent: index % 3 }));
    }
    const expected = arrays.flatMap((items) => [toArray(items), items[1], toArray(items)]);
    expect(readWithPlistlib(outputs)).toEqual(expected);
  });

  test('apply gives a file the values and types of another', () => {
    const values = sampleArrays(2, 5, 60).map(
      (items): TypedValue => [
        'dict',
        Object.fromEntries(items.map((item, index) => [`k${index}`, item])),
      ],
    );
    const texts = writeWithPlistlib(values);
    const { write, read, run } = createSandbox();
    const outputs = texts.slice(1).map((input, index) => {
      write('a.plist', changeLayout(texts[index], index));
      expect(run(['apply', 'a.plist', '--approve'], { input }).stderr).toBe('');
      return read('a.plist');
    });
    expect(readWithPlistlib(outputs)).toEqual(values.slice(1));
  });

  test('a program that moves nodes gives the text that plistlib writes', async () => {
    const programs: Array<[string, (items: TypedValue[]) => TypedValue[]]> = [
      ['reverse', (items) => items.toReversed()],
      ['del(.[0, 2])', ([, b]) => [b]],
      ['[.[2], {k: [.[0]]}]', ([a, , c]) => [c, ['dict', { k: toArray([a]) }]]],
      ['[true] + . + [.[1]]', (items) => [['boolean', 'true'], ...items, items[1]]],
    ];
    const arrays = sampleArrays(3, 32, 3);
    const { write, read, cwd } = createSandbox();
    const texts = writeWithPlistlib(arrays.map(toArray)).map(changeLayout);
    for (const [programIndex, [program]] of programs.entries()) {
      for (const [index, text] of texts.entries()) write(`${programIndex}/${index}.plist`, text);
      await edit(program, [String(programIndex)], { cwd, approve: true });
    }
    const outputs = texts.flatMap((_, index) =>
      programs.map((_program, programIndex) => read(`${programIndex}/${index}.plist`)),
    );
    const expected = arrays.flatMap((items) => programs.map(([, run]) => toArray(run(items))));
    expect(readWithPlistlib(outputs)).toEqual(expected);
    // plistlib's line length for data depends on the depth.
    const isComparable = (_: unknown, index: number): boolean =>
      index % (4 * programs.length) < programs.length && !outputs[index].includes('<data>');
    expect(outputs.filter(isComparable)).toEqual(writeWithPlistlib(expected.filter(isComparable)));
  });
});
