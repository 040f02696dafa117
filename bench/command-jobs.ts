/** Defines each job on an input: bifocal's command, and the peers' formulations. */
import { execFileSync } from 'node:child_process';
import type { SqlJob } from './duckdb-formulations.ts';
import type { Job } from './entry-points.ts';
import { getInput, getModifiedCopy, type Input, KB } from './input-files.ts';
import type { OutputNormalizer } from './measure-target.ts';
import {
  createFieldParser,
  hashJsonValues,
  parseGroups,
  parseScalars,
} from './normalize-output.ts';
import { createJqTargets, isInstalled, type PeerPrograms, YQ_FORMATS } from './peer-targets.ts';
import { FLAT_COLUMNS, SEARCH_WORD } from './random-records.ts';
import { BIFOCAL_ARGV, env, runOptions } from './run-context.ts';

const isTable = ({ format }: Input): boolean => format === 'csv' || format === 'tsv';

function createLeafPrograms({ leafPath, lastIndex, format }: Input): PeerPrograms {
  const extraction = `select json_extract(content, '$${leafPath}') from read_text(FILE)`;
  const field = format === 'text' ? '.' : '.message';
  const lastItems = ['last(ITEMS)', `nth(${lastIndex}; ITEMS)`, 'ARRAY[-1]'];
  return {
    jq: [leafPath],
    jqLines: lastItems.map((item) => `${item} | ${field}`),
    yq: [leafPath],
    mlr: [
      ['tail', '-n', '1', 'then', 'cut', '-f', 'message'],
      ['filter', `NR == ${lastIndex + 1}`, 'then', 'cut', '-f', 'message'],
    ],
    sql: {
      query: `select message from RECORDS limit 1 offset ${lastIndex}`,
      columns: ['message'],
      alternatives: format === 'json' ? { 'read_text, json_extract': extraction } : {},
    },
  };
}

const LENGTH_PROGRAMS: PeerPrograms = {
  jq: ['ARRAY | length'],
  jqLines: ['reduce ITEMS as $item (0; . + 1)', 'ARRAY | length'],
  yq: ['ARRAY | length'],
  mlr: [['count']],
  sql: { query: 'select count(*) from RECORDS', columns: ['id'] },
};

export function createGetJob(input: Input): Job {
  const [options, programs] = [{ path: input.leafPath }, createLeafPrograms(input)];
  return { command: 'get', input, options, programs, normalizeOutput: parseScalars };
}

export function createWhereJob(input: Input): Job {
  const normalizers = { normalizeOutput: createFieldParser('value') };
  return {
    ...createGetJob(input),
    command: 'where',
    ...normalizers,
    normalizePeerOutput: parseScalars,
  };
}

/** The peers do less work: they only count the children. */
export function createOutlineJob(input: Input): Job {
  return {
    command: 'outline',
    input,
    options: { path: input.itemsPath },
    normalizeOutput: (output) => [JSON.parse(String(output)).total - 1],
    programs: LENGTH_PROGRAMS,
    normalizePeerOutput: parseScalars,
  };
}

export function createFindJob(input: Input): Job {
  const isMatch = `contains("${SEARCH_WORD}")`;
  const matches = `ITEMS | .. | strings | select(${isMatch})`;
  const millerCount = `for (k, v in flatten($*, ".")) {if (contains(string(v), "${SEARCH_WORD}")) {@n += 1}}`;
  const cellCounts = FLAT_COLUMNS.map((name) => `count_if(contains("${name}", '${SEARCH_WORD}'))`);
  return {
    command: 'find',
    input,
    options: { pattern: SEARCH_WORD, values: true },
    normalizeOutput: createFieldParser('total'),
    programs: {
      jq: [`reduce (${matches}) as $match (0; . + 1)`, `[${matches}] | length`],
      yq: [`[.. | select(tag == "!!str") | select(${isMatch})] | length`],
      mlr: [['put', '-q', `begin {@n = 0} ${millerCount} end {emit @n}`]],
      sql: isTable(input)
        ? { query: `select ${cellCounts.join(' + ')} as n from RECORDS`, hasTextCells: true }
        : undefined,
    },
    normalizePeerOutput: parseScalars,
  };
}

/** Only the exit status is compared. The peers do less work: they report no duplicate keys. */
export function createCheckJob(input: Input): Job {
  const programs = { jq: ['empty'], jqLines: ['ITEMS | empty'], yq: ['true'], mlr: [['nothing']] };
  return { command: 'check', input, programs };
}

export function createFilterJob(input: Input): Job {
  const job = {
    command: 'get',
    input,
    largeOutputFormat: 'jsonl',
    normalizeOutput: hashJsonValues,
  };
  if (!input.hasRecords) {
    const strings = input.format === 'markdown' ? '.[].content[0]' : '.[]';
    const [search, regexSearch] = ['contains', 'test'].map(
      (name) => `select(${name}("${SEARCH_WORD}"))`,
    );
    const programs = [`ITEMS | ${search}`, `ITEMS | ${regexSearch}`];
    const options = { path: `${strings} | ${regexSearch}`, lines: true };
    return { ...job, options, programs: { jq: programs, yq: programs } };
  }
  const selection = 'select(.level == "error")';
  const cutVerb = ['cut', '-f', 'id,level,message'];
  const filterVerbs = ['filter', '$level == "error"', 'then', 'cut', '-o', '-f', 'id,message'];
  return {
    ...job,
    options: { path: `${input.itemsSelector} | ${selection} | {id, message}`, lines: true },
    programs: {
      jq: [`ITEMS | ${selection} | {id, message}`],
      yq: ['pick(["id", "message"])', '{"id": .id, "message": .message}'].map(
        (projection) => `ITEMS | ${selection} | ${projection}`,
      ),
      mlr: [filterVerbs, [...cutVerb, 'then', ...filterVerbs]],
      sql: {
        query: "select id, message from RECORDS where level = 'error'",
        columns: ['id', 'level', 'message'],
        hasTextCells: true,
      },
    },
  };
}

export function createCountJob(input: Input): Job {
  if (!input.hasRecords) {
    const normalizers = {
      normalizeOutput: createFieldParser('count'),
      normalizePeerOutput: parseScalars,
    };
    return { command: 'count', input, programs: LENGTH_PROGRAMS, ...normalizers };
  }
  const grouping = '[ITEMS | .level] | group_by(.) | .[] | [.[0], length]';
  return {
    command: 'count',
    input,
    options: { path: input.itemsSelector, by: '.level' },
    normalizeOutput: parseGroups,
    programs: {
      jq: ['reduce (ITEMS | .level) as $level ({}; .[$level] += 1) | to_entries[]', grouping],
      yq: [grouping],
      mlr: [
        ['count', '-g', 'level'],
        ['count-distinct', '-f', 'level'],
      ],
      sql: { query: 'select level, count(*) from RECORDS group by level', columns: ['level'] },
    },
  };
}

/** The peers do less work: they list top-level field names, without types or counts. */
export function createShapeJob(input: Input): Job {
  const parseFieldNames: OutputNormalizer = (output) =>
    (JSON.parse(String(output)).fields as Array<{ path: string }>)
      .flatMap(({ path }) => /^[^[]*\[\]\.(\w+)$/.exec(path)?.[1] ?? [])
      .sort();
  const programs = {
    jq: [
      'reduce (ITEMS | keys_unsorted[]) as $key ({}; .[$key] = 1) | keys[]',
      '[ITEMS | keys_unsorted] | unique | add | unique[]',
    ],
    yq: ['[ITEMS | keys | .[]] | unique | sort | .[]'],
  };
  return {
    command: 'shape',
    input,
    normalizeOutput: parseFieldNames,
    programs: input.hasRecords ? programs : {},
    normalizePeerOutput: parseScalars,
  };
}

/** The peers do less work: they report only whether the two files are equal. */
export function createDiffJob(input: Input): Job {
  const [{ file, format }, after] = [input, getModifiedCopy(input.file)];
  const yqFormat = YQ_FORMATS[format];
  const yqProgram = '. as $item ireduce ([]; . + [$item | to_json(0)]) | .[0] == .[1]';
  const jqArguments = ['-n', '--slurpfile', 'a', file, '--slurpfile', 'b', after, '$a == $b'];
  const yqArgv = ['yq', '-p', `${yqFormat}`, '-o', 'json', 'ea', yqProgram, file, after];
  const extraPeers = /^jsonl?$/.test(format) ? createJqTargets(jqArguments, parseScalars) : [];
  if (yqFormat && isInstalled('yq'))
    extraPeers.push({ name: 'yq', argv: yqArgv, normalizeOutput: parseScalars });
  return {
    command: 'diff',
    input,
    options: { after },
    normalizeOutput: createFieldParser('equal'),
    programs: {},
    extraPeers,
  };
}

function createConversionSql({ format }: Input): SqlJob {
  const members = FLAT_COLUMNS.map((name) => `'"${name}":', to_json("${name}")`).join(", ',', ");
  const alternatives: Record<string, SqlJob['alternatives']> = {
    csv: { concat: `select concat('{', ${members}, '}') from read_csv(FILE, all_varchar=true)` },
    jsonl: { 'raw objects': 'from read_ndjson_objects(FILE)' },
    json: {
      'read_text, json_extract': "select unnest(content->'$.items[*]') from read_text(FILE)",
    },
  };
  return { query: 'from RECORDS', hasTextCells: true, alternatives: alternatives[format] };
}

/** Converts to JSON Lines, or to JSON if the input has no array of items. */
export function createConvertJob(input: Input): Job {
  const isList = input.leafPath.includes('[') && input.format !== 'markdown';
  return {
    command: 'convert',
    input,
    options: isList ? { to: 'jsonl', path: input.itemsPath } : { to: 'json', indent: 0 },
    largeOutputFormat: isList ? 'jsonl' : 'json',
    normalizeOutput: hashJsonValues,
    programs: {
      jq: ['ITEMS | .'],
      yq: [isList ? 'ITEMS' : '.'],
      mlr: [['cat']],
      sql: createConversionSql(input),
    },
  };
}

export function createPrettyPrintJob(input: Input): Job {
  const normalizeOutput = hashJsonValues;
  const extraPeers = createJqTargets(['.', input.file], normalizeOutput);
  const job = { command: 'get', input, largeOutputFormat: 'json', normalizeOutput };
  return { ...job, programs: {}, extraPeers };
}

/** Returns a `query` job whose `program` runs on the array of the items. */
function createArrayQueryJob(input: Input, program: string, programs: PeerPrograms): Job {
  const options: Job['options'] =
    input.itemsPath === '.'
      ? { program, slurp: true }
      : { program: `${input.itemsPath} | ${program}` };
  const jq = [...(programs.jq ?? []), `ARRAY | ${program}`];
  return { command: 'query', input, options, programs: { ...programs, jq } };
}

export function createGroupedSumJob(input: Input): Job {
  const program = 'group_by(.status)[] | {status: .[0].status, total: (map(.price) | add)}';
  const job = createArrayQueryJob(input, program, {
    jq: [
      'reduce ITEMS as $item ({}; .[$item.status | tostring] += $item.price) | to_entries[]',
      `[ITEMS | {status, price}] | ${program}`,
    ],
    sql: {
      query: 'select status, sum(price::double) from RECORDS group by status',
      columns: ['status', 'price'],
    },
  });
  return { ...job, normalizeOutput: parseGroups };
}

export function createTopFiveJob(input: Input): Job {
  const topFive = 'sort_by(-.price, .id)[:5]';
  const insertion = `if length == 5 and $item.price < .[4].price then . else . + [$item] | ${topFive} end`;
  const order = "order by (json->>'price')::double desc, (json->>'id')::bigint limit 5";
  const job = createArrayQueryJob(input, `${topFive}[]`, {
    jq: [`reduce ITEMS as $item ([]; ${insertion}) | .[]`],
    sql: {
      query: 'from RECORDS order by price desc, id limit 5',
      alternatives: { 'raw objects': `from read_ndjson_objects(FILE) ${order}` },
    },
  });
  return { ...job, normalizeOutput: hashJsonValues };
}

/** Returns a `query` job that runs the same `program` in bifocal, jq and jaq. */
export function createProgramJob(input: Input, program: string, flag?: 'slurp' | 'nullInput'): Job {
  const flags = flag ? { slurp: '-cs', nullInput: '-cn' }[flag] : '-c';
  const normalizeOutput = hashJsonValues;
  const extraPeers = createJqTargets([flags, program, input.file], normalizeOutput);
  const options = { program, ...(flag && { [flag]: true }) };
  return { command: 'query', input, options, normalizeOutput, programs: {}, extraPeers };
}

/** `SIZE` in `program` becomes `size`, at which the faster of jq and jaq needs over 0.5 s. */
export function createComputeJob(program: string, size: number): Job {
  const sizedProgram = program.replace('SIZE', String(runOptions.trial ? 10 : size));
  return createProgramJob(getInput('jsonl', KB), sizedProgram, 'nullInput');
}

/** Returns a normalizer for edited text. Peers change the layout, so the values are compared. */
export function createDocumentNormalizer(format: string): OutputNormalizer {
  if (format === 'json' || format === 'jsonl') return hashJsonValues;
  const [node, ...args] = [...BIFOCAL_ARGV, 'get', '-', '--kind', format, '--lines'];
  return (text) =>
    hashJsonValues(execFileSync(node, args, { env, input: text, maxBuffer: 2 ** 30 }));
}

/** The peers do less work: they only print the edited text. */
export function createPathEditJob(input: Input, command: 'set' | 'delete'): Job {
  const { format, lastIndex } = input;
  const isSet = command === 'set';
  const editedPath = format === 'markdown' ? '.frontmatter.title' : input.leafPath;
  // A cell cannot be deleted from a table, so its row is.
  const isRowDeletion = !isSet && isTable(input);
  const formatEdit = (path: string): string => (isSet ? `${path} = "new"` : `del(${path})`);
  const millerEdit = `NR == ${lastIndex + 1} {${isSet ? '$message = "new"' : 'unset $message'}}`;
  return {
    command,
    input,
    options: {
      path: isRowDeletion ? `.[${lastIndex}]` : editedPath,
      ...(isSet && { string: 'new' }),
    },
    isEdit: true,
    normalizeOutput: createDocumentNormalizer(format),
    programs: {
      jq: [formatEdit(editedPath)],
      jqLines: [`ITEMS | if .id == ${lastIndex} then ${formatEdit('.message')} else . end`],
      yq: [formatEdit(editedPath)],
      mlr: [isRowDeletion ? ['filter', `NR != ${lastIndex + 1}`] : ['put', millerEdit]],
      shouldPreserveFormat: true,
    },
  };
}
