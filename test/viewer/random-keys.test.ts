import { PassThrough } from 'node:stream';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SECTIONS } from '../../src/viewer/keymap.ts';
import type { Action } from '../../src/viewer/model/viewer-state.ts';
import { getCurrentView, type Pane } from '../../src/viewer/model/viewer-state.ts';
import { getDisplayWidth } from '../../src/viewer/text/display-width.ts';
import { getLineText } from '../../src/viewer/text/styled-line.ts';
import { ASCII_GLYPHS, UNICODE_GLYPHS } from '../../src/viewer/text/theme.ts';
import { startViewer } from './viewer-driver.ts';

const edgeCases = {
  '': '',
  '日本語\x1b[31m': ['e\u0301', '👩‍👩‍👧 '.repeat(40), '\x07\x9b\u202e', 'a\nb\r\nc\t'.repeat(30)],
  records: [{ a: 1, b: { c: [] } }, {}, 3, [1, [2]], { inner: '{"x":[1,{"y":null}]}' }],
  deep: JSON.parse(`${'['.repeat(60)}1${']'.repeat(60)}`),
};

const FILES: Record<string, string> = {
  'edge-cases.json': JSON.stringify(edgeCases, null, 1),
  'lines.jsonl': '{"a":1}\n\x1b[2Jbad\n[1,2]\n\n"x"\n{"a":\n',
  'empty.jsonl': '',
  'scalar.json': '"only"',
  'sheet.csv': 'a,b\n1,"x\ny"\n2\n',
  'docs.yaml': 'a: &x [1]\nb: *x\n---\n- {}\n',
  'broken.toml': 'a = ',
};

// Browsing could leave the sandbox directory, and a random edit could then modify a file outside
// it.
const boundKeys = SECTIONS.flatMap(([, bindings]) =>
  bindings.flatMap(([name, keys]) => (name === 'browseDirectory' ? [] : keys)),
);
const extraKeys = [
  'j',
  'j',
  'j',
  'l',
  '3',
  'Enter',
  'Enter',
  'Esc',
  'Tab',
  'a',
  '日',
  '[]',
  '.[]',
  '..',
];
const splitKeySequence = (key: string): string[] => (/^[A-Z]./.test(key) ? [key] : [...key]);
const keys = fc
  .constantFrom(...boundKeys, ...extraKeys)
  .map((key): Action[] => splitKeySequence(key).map((keyName) => ({ type: 'key', key: keyName })));
const createSizeArbitrary = (max: number) => fc.integer({ min: 1, max });
const nonKeyActions = fc.oneof(
  fc.record({ type: fc.constant('click'), row: fc.nat(20), column: fc.nat(70) }),
  fc.record({ type: fc.constant('wheel'), rows: fc.constantFrom(-3, 3) }),
  fc.record({ type: fc.constant('paste'), text: fc.constantFrom('\x1b[0m\n', '.records') }),
  fc.record({
    type: fc.constant('resize'),
    size: fc.record({ columns: createSizeArbitrary(90), rows: createSizeArbitrary(20) }),
  }),
);
const step = fc.oneof(
  { weight: 8, arbitrary: keys },
  { weight: 1, arbitrary: nonKeyActions.map((action) => [action as Action]) },
);

const names = Object.keys(FILES);
const seedCount = Number(process.env.BIFOCAL_TEST_SEEDS ?? 2);
const fileCases = names.flatMap((name) =>
  Array.from({ length: seedCount }, (_, seed) => [name, seed] as const),
);

function sampleActions(name: string, seed: number): Action[] {
  return fc.sample(step, { seed: seed * 100 + names.indexOf(name), numRuns: 160 }).flat();
}

test('the samples contain every bound key and every action type', () => {
  const actions = fileCases.flatMap(([name, seed]) => sampleActions(name, seed));
  const sampledKeys = new Set(
    actions.flatMap((action) => (action.type === 'key' ? action.key : [])),
  );
  expect(boundKeys.flatMap(splitKeySequence).filter((key) => !sampledKeys.has(key))).toEqual([]);
  expect(new Set(actions.map(({ type }) => type))).toEqual(
    new Set(['key', 'click', 'wheel', 'paste', 'resize']),
  );
});

test.each(fileCases)(
  'random keys on %s, seed %i, always render a full frame without control characters',
  async (name, seed) => {
    const otherName = names[(names.indexOf(name) + seed) % names.length];
    const files = { [name]: FILES[name], [otherName]: FILES[otherName] };
    const viewer = await startViewer(files, {
      number: true,
      glyphs: seed % 2 ? ASCII_GLYPHS : UNICODE_GLYPHS,
    });
    for (const action of sampleActions(name, seed)) {
      if (action.type === 'key')
        await viewer.pressKeys(action.key.length > 1 ? `<${action.key}>` : action.key);
      else viewer.session.dispatch(action);
      const { size, tabs, activeTabIndex } = viewer.state;
      if (tabs[activeTabIndex][0].kind === 'directory') await viewer.pressKeys('<Esc>q');
      const { lines } = viewer.session.renderFrame();
      const texts = lines.map(getLineText);
      expect(
        lines.map(({ spans }) => spans.reduce((sum, { text }) => sum + getDisplayWidth(text), 0)),
      ).toEqual(Array(size.rows).fill(size.columns));
      expect(texts.join('')).not.toMatch(/[\p{Cc}\u202e]/u);
      const view = getCurrentView(viewer.state);
      if (view.kind === 'pane' && view.document.source && size.rows > 3) {
        expect(
          lines.some(({ background }) => background === 'focus'),
          texts.join('\n'),
        ).toBe(true);
      }
    }
  },
);

const streamingCases = ['edge-cases.json', 'lines.jsonl', 'sheet.csv'].flatMap((name) =>
  Array.from({ length: seedCount }, (_, seed) => [name, seed] as const),
);

test.each(streamingCases)(
  'random keys on %s during streaming, seed %i, cause no error',
  async (name, seed) => {
    const viewer = await startViewer({});
    const bytes = Buffer.from(FILES[name].repeat(name.endsWith('.json') ? 2 : 20));
    const chunks = new PassThrough();
    const view = await viewer.session.openView({ name, chunks });
    const { document } = view as Pane;
    viewer.session.dispatch({ type: 'showView', view, placement: 'tab' });
    chunks.write(bytes.subarray(0, 12));
    await viewer.waitUntil(() => document.source);
    const steps = fc.sample(step, { seed, numRuns: 120 });
    for (const [stepIndex, actions] of steps.entries()) {
      const getChunkOffset = (index: number) =>
        12 + Math.ceil(((bytes.length - 12) * index) / steps.length);
      chunks.write(bytes.subarray(getChunkOffset(stepIndex), getChunkOffset(stepIndex + 1)));
      await yieldToEventLoop();
      for (const action of actions) viewer.session.dispatch(action);
      expect(viewer.getLines()).toHaveLength(viewer.state.size.rows);
    }
    chunks.end();
    await viewer.waitUntil(() => document.loadState === 'done');
    await viewer.pressKeys('<Esc>');
    expect(document.failure).toBeUndefined();
    expect(document.loadedSource.reader.scannedByteCount).toBe(bytes.length);
  },
);
