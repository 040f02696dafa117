/** The size of the skill and of the MCP tool list, and what an agent can do with only them. */
import { expect, test } from 'vitest';
import { connectMcpClient, createExampleSandbox } from '../support/mcp-client.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

const MAX_SKILL_BYTES = 4500;
const MAX_TOOL_LIST_BYTES = 15_000;

/** The builtins of the tasks that are not in jq, so that only the skill documents them. */
const ADDED_BUILTINS = /\b(?:mean|median|percentile|count_by|top|location|rename)\b/g;

const files = {
  'pom.xml': '<project><dependency scope="test"><id>junit</id></dependency></project>\n',
  'app.toml': '[server]\nport = 8080 # public\n',
  'app.env': '# Local\nWORKERS=4\n',
};

interface Task {
  title: string;
  args: string[];
  /** The expected standard output, or the expected part of `file` after the call. */
  expected: string;
  file?: string;
}

const tasks: Task[] = [
  {
    title: 'look up a TOML value',
    args: ['query', '.server.port', 'app.toml'],
    expected: '8080\n',
  },
  {
    title: 'list XML elements by attribute',
    args: [
      'query',
      '-r',
      '--array',
      'dependency',
      '.project.dependency[] | select(."@scope" == "test") | .id',
      'pom.xml',
    ],
    expected: 'junit\n',
  },
  {
    title: 'find the line of a key',
    args: ['query', '.image.tag | location | .line', 'values.yaml'],
    expected: '5\n',
  },
  {
    title: 'compute a median',
    args: ['query', '-s', 'map(select(.status == 200) | .ms) | median', 'events.jsonl'],
    expected: '15\n',
  },
  {
    title: 'find the most frequent value',
    args: ['query', '-s', 'count_by(.level)[0]', 'events.jsonl'],
    expected: '{"value":"info","count":3}\n',
  },
  {
    title: 'export the largest rows',
    args: ['query', '-s', 'top(2; .qty) | map({sku, qty})', 'stock.csv', '--to', 'csv'],
    expected: 'sku,qty\nwasher-8,4000\nbolt-m8,1200\n',
  },
  {
    title: 'join two formats',
    args: [
      'query',
      '-r',
      '--slurpfile',
      'stock',
      'stock.csv',
      'INDEX($stock[]; .sku) as $s | $s[.orders[1].items[].sku].bin',
      'shop.json',
    ],
    expected: 'C07\n',
  },
  {
    title: 'list the files with a value',
    args: [
      'query',
      '-r',
      'select(.image.tag == "1.4.0") | input_filename',
      '.',
      '--include',
      '*.yaml',
    ],
    expected: 'upstream-1.yaml\nvalues.yaml\n',
  },
  {
    title: 'locate a value in any file',
    args: [
      'query',
      '-r',
      '.. | strings | select(. == "declined") | location | "\\(.file):\\(.line)"',
      '.',
    ],
    expected: 'events.jsonl:5\n',
  },
  {
    title: 'increment a version',
    args: [
      'edit',
      '.image.tag |= (split(".") | .[1] |= (tonumber + 1 | tostring) | join("."))',
      'values.yaml',
    ],
    file: 'values.yaml',
    expected: '# per zone\nimage:\n  repository: shop/web\n  tag: "1.5.0"\n',
  },
  {
    title: 'double a variable',
    args: ['edit', '.WORKERS |= (tonumber * 2 | tostring)', 'app.env'],
    file: 'app.env',
    expected: '# Local\nWORKERS=8\n',
  },
  {
    title: 'rename a key',
    args: ['edit', 'rename(.server.port; "listen")', 'app.toml'],
    file: 'app.toml',
    expected: 'listen = 8080 # public\n',
  },
  {
    title: 'sort rows',
    args: ['edit', '-s', 'sort_by(.qty)', 'stock.csv'],
    file: 'stock.csv',
    expected: 'bin\nrope-12,Rope 12 mm,14,C07\nnut-m8,"Nut, M8",950,A02\n',
  },
];

let cachedSkill: string | undefined;

function getSkill(): string {
  cachedSkill ??= createSandbox().run(['skill']).stdout;
  return cachedSkill;
}

test('the skill is within its size limit, and lists query and edit first', () => {
  expect(Buffer.byteLength(getSkill())).toBeLessThanOrEqual(MAX_SKILL_BYTES);
  const commandNames = new Set(getSkill().match(/(?<=^bifocal )\w+/gm));
  expect([...commandNames].slice(0, 2)).toEqual(['query', 'edit']);
});

test.each(tasks)('one call that the skill documents can $title', ({ args, expected, file }) => {
  const skillWords = getSkill().match(/[\w-]+/g);
  const options = args.filter((word) => word.startsWith('-'));
  for (const word of [args[0], ...options, ...(args.join(' ').match(ADDED_BUILTINS) ?? [])])
    expect(skillWords).toContain(word);

  const sandbox = createExampleSandbox();
  for (const [name, content] of Object.entries(files)) sandbox.write(name, content);
  const { status, stdout, stderr } = sandbox.run(args);
  expect([status, stderr]).toEqual([0, '']);
  if (file) expect(sandbox.read(file)).toContain(expected);
  else expect(stdout).toBe(expected);
});

const READ_PARAMETERS =
  'kind encoding skipInvalid headerRow header separator maxSize cache cwd timeout';

/** The parameters of each tool in release 0.1.1, besides `READ_PARAMETERS`. */
const RELEASED_PARAMETERS = {
  outline: 'file path at depth limit offset maxOutput',
  get: 'file path at raw lines indent maxOutput',
  where: 'file path at limit offset maxOutput',
  find: 'pattern files fixed keys values ignoreCase caseSensitive path at limit offset maxOutput',
  shape: 'file path at depth to limit offset maxOutput',
  count: 'file path at by limit offset maxOutput',
  diff: 'before after path key exitCode limit offset maxOutput',
  check: 'files schema path limit offset quiet maxOutput',
  convert: 'file to output path at columns verbatim indent maxOutput dryRun',
  set: 'file path at value string create append patch verbatim expect dryRun',
  delete: 'file path at expect dryRun',
};

test('the MCP tool list is within its size limit, and has every released parameter', async () => {
  const { tools, client, call } = await connectMcpClient(createExampleSandbox(), BIN_PATH);
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThanOrEqual(MAX_TOOL_LIST_BYTES);
  for (const [name, parameters] of Object.entries(RELEASED_PARAMETERS)) {
    const properties = tools.find((tool) => tool.name === name)?.inputSchema.properties ?? {};
    expect(Object.keys(properties), name).toEqual(
      expect.arrayContaining(`${parameters} ${READ_PARAMETERS}`.split(' ')),
    );
  }

  expect(client.getInstructions()).toMatch(/unlisted parameters.*sortKeys/);
  const query = { program: '.address', files: ['shop.json'] };
  expect((await call('query', { ...query, sortKeys: true })).text).toMatch(/^\{"city"/);
  expect((await call('query', { ...query, sortKey: true })).error.suggestion).toBe('sortKeys');
  expect((await call('count', { file: 'events.jsonl' })).data.count).toBe(6);
});
