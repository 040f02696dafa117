import { expect, test } from 'vitest';
import { stringifyNode } from '../../../src/engine/printer/printer.ts';
import { findMatches } from '../../../src/query/find/find.ts';
import { openTextSource } from '../../support/in-memory-query.ts';

const EDGE_CASE_ROWS = [
  'Needle,"a ""needle"" in\r\nquotes, ÉTÉ",été',
  ',,',
  'nee,dle',
  'a,b,c,extra,needle needle',
  '"needle" ,back\\slash/needle,\u212Aeel',
];
const PADDING = `${'x'.repeat(300)},y,z`;
const rows = Array.from({ length: 4500 }, (_, index) =>
  index % 97 > 1 ? PADDING : EDGE_CASE_ROWS[index % 5],
);
const text = `one,two,three\r\n${rows.join('\r\n')}\r\nneedle`;

test.each(['a.csv', 'a.txt'])('%s has the same matches as its JSON equivalent', async (name) => {
  const source = await openTextSource(text, name);
  const json = await openTextSource(stringifyNode(source.createCursor()));
  const patterns = ['needle', '^needle$', '"needle" in', 'nee,dle', 'été', 'keel', 'h/n', 'two'];
  let matchCount = 0;
  for (const pattern of [...patterns, 'column_4', '"one": "Nee', 'absent']) {
    for (const scope of [{}, { keys: true }, { values: true }]) {
      const [actual, expected] = await Promise.all(
        [source, json].map(async (input) => {
          const { matches, total } = await findMatches(input, pattern, { ...scope, limit: 150 });
          return { pattern, scope, total, paths: matches.map(({ path }) => path) };
        }),
      );
      expect(actual).toEqual(expected);
      matchCount += actual.total;
    }
  }
  expect(matchCount).toBeGreaterThan(200);
});
