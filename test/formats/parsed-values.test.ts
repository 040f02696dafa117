import { describe, expect, test } from 'vitest';
import { getJsonText, listNodes, PARSERS, type ParserName } from './transcript-inspection.ts';

// biome-ignore format: one case per line
const CASES: Record<ParserName, [source: string, json: string][]> = {
  yaml: [
    ['- &a [&a 1, *a]\n- *a\n- &a [2]\n- *a : 3\n', '[[1,1],1,[2],{"[2]":3}]'],
    ['', 'null'],
    ['# only a comment\n', 'null'],
    ['a: 1\n---\nb: 2\n', '[{"a":1},{"b":2}]'],
    ['[2.50, 9007199254740993, 0x2A, 0o17, +1, .5, 5., 010, 1e3, 0xFFFFFFFFFFFFFFFF]\n', '[2.50,9007199254740993,42,15,1,0.5,5.0,10,1e3,18446744073709551615]'],
    ['[.inf, -.Inf, .nan, ~, Null, TRUE, false]\n', '["Infinity","-Infinity","NaN",null,null,true,false]'],
    ['[no, on, 1_000, 22:22, 2031-03-09, "1", 1.2.3]\n', '["no","on","1_000","22:22","2031-03-09","1","1.2.3"]'],
    ['z: 1\n404: 2\n__proto__: 3\n', '{"z":1,"404":2,"__proto__":3}'],
    ['[!!str 1, !!int "2", !!float 3, ! 4, !Ref a, !!map ]\n', '["1",2,3,"4","a",{}]'],
    ['? [1, 2]\n: near\n', '{"[1, 2]":"near"}'],
    ['a: &x [1]\nb: *x\n&k c: 2\nd: *k\n', '{"a":[1],"b":[1],"c":2,"d":"c"}'],
    ['f: &f {t: 2}\ns: &s {t: 60, n: 5}\nj:\n  <<: [*f, *s]\n', '{"f":{"t":2},"s":{"t":60,"n":5},"j":{"t":2,"n":5}}'],
    ['- &b {x: 1, y: 1, z: 1}\n- {x: 2, <<: *b, z: 2}\n', '[{"x":1,"y":1,"z":1},{"x":2,"y":1,"z":2}]'],
    ['- <<: &b {x: [1]}\n- &c {<<: *b}\n- <<: *c\n- *b\n', '[{"x":[1]},{"x":[1]},{"x":[1]},{"x":[1]}]'],
    ['<<: {a: 1, a: 2}\n', '{"a":2}'],
    ['"<<": {a: 1}\nb:\n  <<: !include c\n', '{"<<":{"a":1},"b":{"<<":"c"}}'],
    ['a: |\n  é "😀"\n  \\\nb:\n', '{"a":"é \\"😀\\"\\n\\\\\\n","b":null}'],
  ],
  toml: [
    ['', '{}'],
    ['# only a comment\n', '{}'],
    ['[workspace]\n\n[package]\nname = "demo"\n', '{"workspace":{},"package":{"name":"demo"}}'],
    ['n = [1_000, 0x2A, 0b11, +1.50, 1e06, -inf, nan, 9223372036854775807]\n', '{"n":[1000,42,3,1.50,1e06,"-Infinity","NaN",9223372036854775807]}'],
    ['a = 2031-03-09 06:45:00.123456+05:30\nb = 06:45\n', '{"a":"2031-03-09 06:45:00.123456+05:30","b":"06:45"}'],
    ['[[r]]\nid = 1\n[[r.h]]\nn = 1\n[x]\n[[r]]\n[r.t]\n[[r.h]]\n', '{"r":[{"id":1,"h":[{"n":1}]},{"t":{},"h":[{}]}],"x":{}}'],
    ['a.b = 1\nc = 2\na.d = {e.f = 3}\n', '{"a":{"b":1,"d":{"e":{"f":3}}},"c":2}'],
    ['a = """x\ny"""\n', '{"a":"x\\ny"}'],
  ],
  json5: [
    ["// note\n{a: +1, 'b': .5, c: 0x2A,\n d: [-Infinity, NaN, 2.50,],}\n", '{"a":1,"b":0.5,"c":42,"d":["-Infinity","NaN",2.50]}'],
    ['{\\u0061: "\\ud800"}\n', '{"a":"\\ud800"}'],
  ],
  xml: [
    ['<?xml version="1.0"?>\n<a>\n <b>1</b>\n <c/>\n</a>\n', '{"a":{"b":"1","c":""}}'],
    ['<l><s><b>A</b></s><s><b>B</b><b>C</b></s><s><b>D</b></s><b>E</b></l>\n', '{"l":{"s":[{"b":["A"]},{"b":["B","C"]},{"b":["D"]}],"b":"E"}}'],
    ['<a><b>1</b><c/><b>2</b></a>\n', '{"a":{"b":["1","2"],"c":""}}'],
    ['<a x:id = \'1\' b="&lt;"> t </a>\n', '{"a":{"@x:id":"1","@b":"<","#text":" t "}}'],
    ['<p>\n<a/><!-- c --><b/> <!-- d -->&#32;<c/>x</p>\n', '{"p":{"#content":["\\n",{"a":""},{"b":""},"  ",{"c":""},"x"]}}'],
    ['<p>Hi <b>you</b> <i>there</i>!</p>\n', '{"p":{"#content":["Hi ",{"b":"you"}," ",{"i":"there"},"!"]}}'],
    ['<a>x<!-- c --><![CDATA[<&>]]>&#233;\ny</a>\n', '{"a":"x<&>é\\ny"}'],
    ['<!DOCTYPE a SYSTEM "a.dtd" [<!-- <!ENTITY v "no"> --><!ENTITY v "1&amp;2"><!ENTITY w "&v;&#33;">]>\n<a b="&v;">&w;</a>\n', '{"a":{"@b":"1&2","#text":"1&2!"}}'],
    ['<__proto__ __proto__="1"/>\n', '{"__proto__":{"@__proto__":"1"}}'],
  ],
  ini: [
    ['', '{}'],
    ['; only\n# comments\n', '{}'],
    ['root = true\n[*.{js,[ch]}] # c\nsize = 2\n[b]\n[*.{js,[ch]}]\nx: y=z\n', '{"root":"true","*.{js,[ch]}":{"size":"2","x":"y=z"},"b":{}}'],
    ['@a:registry=https://x.test/#a\n//x.test/:_auth=YQ==\nca[]="1"\nca[]=2\n', '{"@a:registry":"https://x.test/#a","//x.test/:_auth":"YQ==","ca":["1","2"]}'],
    ['[core]\n\tbare\n\teditor = vi\n    pager = less\n[remote "a.b"]\n\turl = "x ; \\"y\\"" # c\n', '{"core":{"bare":null,"editor":"vi","pager":"less"},"remote":{"a.b":{"url":"x ; \\"y\\""}}}'],
    ["[app]\nm = 128M ; most\nc = #fff\np = .;/lib\ne = ; none\nq = 'a ; b' ; c\n", '{"app":{"m":"128M","c":"#fff","p":".;/lib","e":"","q":"a ; b"}}'],
    ['[options]\nneeds =\n    a>=1 ; os_name == "nt"\n    # c\n\n    b = 2\n\nd = x ; y\n', '{"options":{"needs":"\\na>=1 ; os_name == \\"nt\\"\\n\\nb = 2","d":"x ; y"}}'],
    ['[flake8]\nignore = E1,\n  E2\nper =\n  a = b\n', '{"flake8":{"ignore":"E1,\\nE2","per":"a = b"}}'],
    ['[Service]\nExecStart=\n  Env="A=1"\nRun=a ; b\\\n# c\n--c\n', '{"Service":{"ExecStart":"","Env":"\\"A=1\\"","Run":"a ; b --c"}}'],
    ['dir=C:\\x\\\nq="C:\\y\\"\nlg = log \\\n  --all\n', '{"dir":"C:\\\\x\\\\","q":"C:\\\\y\\\\","lg":"log --all"}'],
    ['!includedir /etc/x\nskip-grant ; c=d\n', '{"!includedir":"/etc/x","skip-grant":null}'],
  ],
  env: [
    ['', '{}'],
    ['# only a comment\n', '{}'],
    ['export A=1\nB = two words # c\nC=\nD= # c\nE=#fff\nF\nG=a=b#c\nexport=1\n', '{"A":"1","B":"two words","C":"","D":"","E":"#fff","F":null,"G":"a=b#c","export":"1"}'],
    ['A="x\\ny \\"$B\\" # d" # c\nB=\'\\n\'\nC="a","b"\n', '{"A":"x\\ny \\"$B\\" # d","B":"\\\\n","C":"\\"a\\",\\"b\\""}'],
    ['KEY="one\n# two\nB=3"\nC=4\n', '{"KEY":"one\\n# two\\nB=3","C":"4"}'],
  ],
  properties: [
    ['', '{}'],
    ['# only\n! comments \\\n', '{}'],
    ['a.b=1\nc : 2\nd 3\ne\n  f = = x # y \n', '{"a.b":"1","c":"2","d":"3","e":"","f":"= x # y "}'],
    ['a\\ b\\:=\\u00e9\\t\\\\\nl = x, \\\n    # y\n', '{"a b:":"é\\t\\\\","l":"x, # y"}'],
  ],
  markdown: [
    ['a | b\n-|-\n1 | 2\n---\n', '{"content":[{"table":[{"a":"1","b":"2"}]},"---"]}'],
    ['', '{}'],
    ['Hi\nyou\n\n# A\n### B\ntext\n## C ##\n## C\n\nD\n===\n## content\n', '{"content":["Hi\\nyou"],"A":{"B":{"content":["text"]},"C":{},"C_2":{}},"D":{"content_2":{}}}'],
    ['# The `a_b` *way* to [go](http://x.test "t") \\#1\n', '{"The a_b way to go #1":{}}'],
    ['```sh\n# no heading\n\nls\n```\n\n> q\n> r\n', '{"content":[{"lang":"sh","code":"# no heading\\n\\nls"},"> q\\n> r"]}'],
    ['- a\n  b\n-\n- c\n  1. d\n', '{"content":[{"list":["a\\nb","",["c",{"list":["d"]}]]}]}'],
    ['| a | a | |\n|---|---|---|\n| 1 | | x\\|y |\n', '{"content":[{"table":[{"a":"1","a_2":"","column_3":"x|y"}]}]}'],
    ['---\ntitle: T\ntags: [a]\n---\n# A\n', '{"frontmatter":{"title":"T","tags":["a"]},"A":{}}'],
    ['| a |  \n|---|  \n| - |  \n', '{"content":[{"table":[{"a":"-"}]}]}'],
    ['# open([options])\n', '{"open([options])":{}}'],
    ['+++\nn = 1\n+++\n', '{"frontmatter":{"n":1}}'],
    ['---\n---\n', '{"frontmatter":{}}'],
    ['---\n\nJust text.\n\n---\n', '{"content":["---","Just text.","---"]}'],
  ],
};

describe.each(Object.keys(CASES) as ParserName[])('%s', (name) => {
  const parse = PARSERS[name];

  test.each(CASES[name])('%j', (source, json) => {
    expect(getJsonText(parse(source))).toBe(json);
  });

  test.each(name === 'toml' ? ['\r\n'] : ['\r\n', '\r'])('lines may end in %j', (lineEnd) => {
    const listPositions = (source: string) => {
      const transcript = parse(source);
      return listNodes(transcript).map(({ startOffset }) =>
        transcript.positions.getPosition(startOffset),
      );
    };
    for (const [source, json] of CASES[name]) {
      if (lineEnd === '\r' && source.startsWith('+++')) continue;
      const convertedSource = source.replaceAll('\n', lineEnd);
      expect.soft(getJsonText(parse(convertedSource))).toBe(json);
      expect.soft(listPositions(convertedSource), source).toEqual(listPositions(source));
    }
  });

  test('the last line needs no line break, and may have blank lines after it', () => {
    for (const [source, json] of CASES[name]) {
      expect.soft(getJsonText(parse(source.replace(/\n$/, '')))).toBe(json);
      expect.soft(getJsonText(parse(`${source}\n  \n`))).toBe(json);
    }
  });
});

test.each<[ParserName, string]>([
  ['yaml', 'a:\t1 \t\n'],
  ['toml', '\ta\t=\t1 \t\n'],
  ['ini', '\ta\t=\t1 \t\n'],
  ['env', '\ta\t=\t1 \t\n'],
  ['properties', '\ta\t=\t1\n'],
])('%s allows tabs and trailing spaces', (name, source) => {
  expect(getJsonText(PARSERS[name](source))).toMatch(/^\{"a":"?1"?\}$/);
});

test.each<[ParserName, string]>([
  ['yaml', 'a: x\na: y'],
  ['json5', '{a:"x",\na:"y"}'],
  ['ini', 'a=x\na=y'],
  ['env', 'a=x\na=y'],
  ['properties', 'a=x\na=y'],
])('%s preserves a duplicate key, as JSON does, and reports a warning', (name, source) => {
  const transcript = PARSERS[name](source);
  expect(getJsonText(transcript)).toBe('{"a":"x","a":"y"}');
  expect(transcript.warnings).toMatchObject([
    { code: 'duplicate_key', offset: source.lastIndexOf('a') },
  ]);
});
