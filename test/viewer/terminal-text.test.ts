import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMemorySource } from '../../src/engine/byte-source.ts';
import { decodeEvents } from '../../src/viewer/terminal/terminal-events.ts';
import { getDisplayWidth, wrapText } from '../../src/viewer/text/display-width.ts';
import { findParagraphStart, readParagraph } from '../../src/viewer/text/paragraphs.ts';

const createKeyEvent = (name: string) => ({ type: 'key', key: name });

test.each([
  ['j😀 \r\x7f\x06', ['j', '😀', 'Space', 'Enter', 'Backspace', 'Ctrl-f'].map(createKeyEvent)],
  [
    '\x1b[A\x1bOB\x1b[1;5C\x1b[6~\x1b[Z\x1bOP',
    ['Up', 'Down', 'Right', 'PageDown', 'Shift-Tab', 'F1'].map(createKeyEvent),
  ],
  ['\x1bj\x1b[99~', ['Esc', 'j'].map(createKeyEvent)],
  ['\x1b[<0;5;2M\x1b[<0;5;2m', [{ type: 'click', column: 4, row: 1 }]],
  ['\x1b[<65;1;1M', [{ type: 'wheel', rows: 3 }]],
  ['\x1b[200~q\x1b[A\x1b[201~', [{ type: 'paste', text: 'q\x1b[A' }]],
  ['\x1b]11;rgb:ffff/ffff/dddd\x07', [{ type: 'background', isLight: true }]],
  ['\x1b]11;rgb:10/10/30\x1b\\', [{ type: 'background', isLight: false }]],
])('%j is decoded, at every chunk boundary', (input, events) => {
  const characters = [...input];
  for (let splitIndex = 0; splitIndex <= characters.length; splitIndex++) {
    const first = decodeEvents(characters.slice(0, splitIndex).join(''));
    const second = decodeEvents(first.rest + characters.slice(splitIndex).join(''));
    expect([...first.events, ...second.events]).toEqual(events);
  }
});

test('a trailing escape byte is the Esc key only if isFinal is set', () => {
  expect(decodeEvents('\x1b').events).toEqual([]);
  expect(decodeEvents('\x1b', true).events).toEqual([createKeyEvent('Esc')]);
});

test.each([
  ['café', 4],
  ['cafe\u0301', 4],
  ['日本語', 6],
  ['ｶﾞ', 2],
  ['한', 2],
  ['👩‍👩‍👧', 2],
  ['🇸🇪', 2],
  ['❤️', 2],
  ['a\u200bb', 2],
  ['\u1112\u1161\u11ab', 2],
  ['\u0915\u093e', 2],
  ['▾│…', 3],
])('%s is %i cells wide', (text, width) => {
  expect(getDisplayWidth(text)).toBe(width);
});

test('wrapping preserves the text, and no line exceeds the width', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', ' ', '日', 'e\u0301', '👍🏽'),
    maxLength: 60,
  });
  const property = fc.property(text, fc.integer({ min: 2, max: 20 }), (content, width) => {
    const lines = wrapText(content, width);
    expect(lines.join('')).toBe(content);
    expect(Math.max(...lines.map(getDisplayWidth))).toBeLessThanOrEqual(width);
  });
  fc.assert(property, { seed: 1 });
});

test('paragraph boundaries agree in both directions and never split a character', () => {
  const length = fc.oneof(fc.nat(3), fc.integer({ min: 8188, max: 8196 }), fc.nat(20_000));
  const run = fc.tuple(
    fc.constantFrom('a', 'é', '😀'),
    length,
    fc.constantFrom('\n', '\r\n', '\r', ''),
  );
  const property = fc.property(fc.array(run, { maxLength: 6 }), (runs) => {
    const content = runs.map(([unit, count, end]) => unit.repeat(count) + end).join('');
    const text = createMemorySource(Buffer.from(content));
    let concatenated = '';
    for (
      let paragraph = readParagraph(text, 0);
      paragraph;
      paragraph = readParagraph(text, paragraph.end)
    ) {
      expect([
        findParagraphStart(text, paragraph.start),
        findParagraphStart(text, paragraph.end - 1),
      ]).toEqual([paragraph.start, paragraph.start]);
      concatenated += paragraph.content;
    }
    expect(concatenated === content.replace(/[\r\n]/g, '')).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
