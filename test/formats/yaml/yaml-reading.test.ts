import { describe, expect, test } from 'vitest';
import type { PositionMap } from '../../../src/engine/index/positions.ts';
import { read as readMarkdown } from '../../../src/formats/markdown/parse.ts';
import { read } from '../../../src/formats/yaml/parse.ts';
import type { YamlTranscript } from '../../../src/formats/yaml/yaml-stream.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { getJsonText, listNodes, tryParse } from '../transcript-inspection.ts';

// `▸` marks the expected offset.
describe('syntax that only libyaml allows', () => {
  test.each([
    ['a: [\n  1,\n▸]\nb: 2\n', '{"a":[1],"b":2}'],
    ['a:\n  b: [\n  ▸1,\n2]\n', '{"a":{"b":[1,2]}}'],
    ['a: "b\n▸c"\n', '{"a":"b c"}'],
    ['a: [b\n▸c]\n', '{"a":["b c"]}'],
    ['a:\n▸|\n b\n', '{"a":"b\\n"}'],
    ['a: "b"▸# c\n', '{"a":"b"}'],
    ['[▸-, a]', '["-","a"]'],
    ['- &a b\n- *a▸: c\n', '["b",{"b":"c"}]'],
    ['a: 1\n▸%YAML 1.2\n---\n2\n', '[{"a":1},2]'],
    ['%TAG !u! tag:u,1:\n--- !u!1 a\n--- ▸!u!2 b\n', '["a","b"]'],
  ])('%j is read, and has a violation', (markedSource, json) => {
    const transcript = read(markedSource.replace('▸', ''));
    expect(getJsonText(transcript)).toBe(json);
    expect(transcript.violation?.offset).toBe(markedSource.indexOf('▸'));
  });

  test('get and set accept it, and check reports it', () => {
    const { run } = createSandbox({ 'a.yaml': 'é: [\n  1,\n]\nb: 2\n' });
    expect(run(['set', 'a.yaml', '-p', '.b', '--value', '3']).status).toBe(0);
    expect(JSON.parse(run(['get', 'a.yaml']).stdout)).toEqual({ é: [1], b: 3 });
    expect(JSON.parse(run(['check', 'a.yaml']).stdout).files).toMatchObject([
      { ok: false, error: { kind: 'parse', line: 3, col: 1 } },
    ]);
  });
});

test.each([
  ['a: "b\n▸c: 1\n', 'opens at line 1, column 4'],
  ['a: "b\nc: "▸d"\n', 'opens at line 1, column 4'],
  ['a: [1, 2\nb▸: 3\n', 'opens at line 1, column 4'],
  ['a:\n    b: 1\n  ▸c: 2\n', 'same column'],
  ['a: 1\n  b▸: 2\n', 'continues the value above'],
  ['a: 1\n▸b:2\n', 'colon and a space'],
  ['a: ▸@b\n', 'starts with @'],
  ['a: "b" ▸c\n', 'Quote the whole value'],
  ['a: {{ b }}▸-c\n', 'template'],
  ['a: 1\n▸<<<<<<< HEAD\n', 'merge conflict'],
  ['a: b▸\x1b\n', 'U+001B'],
  ['a: ▸!e!b c\n', 'not declared'],
])('the error in %j names its cause', (markedSource, expectedText) => {
  const error = tryParse(read, markedSource.replace('▸', ''));
  expect(error).toMatchObject({ offset: markedSource.indexOf('▸') });
  expect(JSON.stringify(error)).toContain(expectedText);
});

describe('versions', () => {
  const SCALARS = '[0644, 089, 0o7, 0b11, -0x1F, 1_000, 1:30, 1:30.5, 1e3, 1.0e+3, yes, Off, n, ~]';
  const JSON_1_1 = '[420,"089","0o7",3,-31,1000,90,90.5,"1e3",1.0e+3,true,false,false,null]';
  const JSON_1_2 =
    '[644,89,7,"0b11","-0x1F","1_000","1:30","1:30.5",1e3,1.0e+3,"yes","Off","n",null]';

  test.each([
    ['', undefined, JSON_1_2],
    ['', '1.1', JSON_1_1],
    ['%YAML 1.1\n---\n', undefined, JSON_1_1],
    ['%YAML 1.1\n---\n', '1.2', JSON_1_2],
  ] as const)('directive %j with yamlVersion %s', (prefix, yamlVersion, json) => {
    expect(getJsonText(read(prefix + SCALARS, { yamlVersion }))).toBe(json);
  });

  test('YAML 1.1 directives apply until a document has its own', () => {
    const transcript = read('%YAML 1.1\n--- no\n--- no\n...\n%YAML 1.2\n--- no\n');
    expect(getJsonText(transcript)).toBe('[false,false,"no"]');
  });

  test('yamlVersion applies to front matter', () => {
    const transcript = readMarkdown('---\na: no\n---\n', { yamlVersion: '1.1' });
    expect(getJsonText(transcript)).toBe('{"frontmatter":{"a":false}}');
  });
});

function listAnnotations(transcript: YamlTranscript): unknown[] {
  const positions: PositionMap = transcript.positions;
  return listNodes(transcript).map(({ startOffset }) => positions.getAnnotation?.(startOffset));
}

test.each([
  ['0644', '644', false],
  ['no', '"no"', false],
  ['1e3', '1000.0', false],
  ['.inf', 'Infinity', false],
  ['2031-03-09', '"2031-03-09"', false],
  ['!Ref a', 'a', false],
  ['!a {}', '!b {}', false],
  ['a\n---\nb', '[a, b]', false],
  ['0x10', '16', true],
  ['a', '"a"', true],
  ['!!str no', '"no"', true],
  ['!!float 1e3', '1000.0', true],
  ['[&a no, *a]', '[no, no]', true],
  ['%TAG !e! tag:e,1:\n--- !e!a b', '!<tag:e,1:a> b', true],
])('the annotations of %j and %j are equal: %s', (left, right, isEqual) => {
  const [leftText, rightText] = [left, right].map((text) => String(listAnnotations(read(text))));
  expect(leftText === rightText).toBe(isEqual);
});
