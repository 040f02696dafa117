/** The tasks of the output size suite, each with its expected result and a solution per tool. */
import fs from 'node:fs';
import path from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { createRandom, generateRecord } from './random-records.ts';

export interface Solution {
  /** Shell command lines. */
  calls: string[];
  /** Extracts the result from the output of the last command line. */
  parseResult(output: string): unknown;
}

export interface OutputSizeTask {
  description: string;
  file: string;
  expected: unknown;
  bifocal: Solution;
  peer: Solution;
}

type Tree = { [key: string]: Tree };

function createSolution(parseResult: Solution['parseResult'], ...calls: string[]): Solution {
  return { calls, parseResult };
}

const splitLines = (output: string): string[] => output.trimEnd().split('\n');
const parseCount = (output: string): number => JSON.parse(output).count;
const createWordMatcher = (words: string[]) => (output: string) =>
  words.filter((word) => output.includes(word));

function countByValue(values: unknown[]): string[] {
  const countOccurrences = (value: unknown): number =>
    values.filter((other) => other === value).length;
  return [...new Set(values)].map((value) => `${countOccurrences(value)} ${value}`).sort();
}

function parseBifocalGroups(output: string): string[] {
  const groups: Array<{ value: unknown; count: number }> = JSON.parse(output).groups;
  return groups.map(({ value, count }) => `${count} ${value}`).sort();
}

const parseUniqGroups = (output: string): string[] =>
  splitLines(output)
    .map((line) => line.trim())
    .sort();

export function createRealFileTasks(directory: string): OutputSizeTask[] {
  const readFile = (file: string): string => fs.readFileSync(path.join(directory, file), 'utf8');
  const findLineNumber = (file: string, text: string): number =>
    readFile(file)
      .split('\n')
      .findIndex((line) => line.includes(text)) + 1;
  const [apiFile, lockFile, manifestsFile] = [
    'openapi.yaml',
    'pnpm-lock.yaml',
    'kubernetes-manifests.yaml',
  ];
  const apiDocument: Tree = parse(readFile(apiFile), { maxAliasCount: -1 });
  const packages: Tree = parse(readFile(lockFile)).packages;
  const fields = [...new Set(Object.values(packages).flatMap(Object.keys))];
  const operations = Object.values(apiDocument.paths).flatMap((methods) => Object.values(methods));
  const crates = parseToml(readFile('Cargo.lock')).package as Array<Record<string, string>>;
  const frontend = '.kind == "Deployment" and .metadata.name == "frontend"';
  const image = '.spec.template.spec.containers[0].image';
  return [
    {
      description: 'What are the top-level keys of this file, and how large?',
      file: apiFile,
      expected: Object.keys(apiDocument),
      bifocal: createSolution(
        createWordMatcher(Object.keys(apiDocument)),
        `bifocal outline ${apiFile}`,
      ),
      peer: createSolution(
        createWordMatcher(Object.keys(apiDocument)),
        `yq 'map_values(length)' ${apiFile}`,
      ),
    },
    {
      description: 'Which operations are deprecated?',
      file: apiFile,
      expected: operations
        .filter(({ deprecated }) => deprecated)
        .map(({ operationId }) => operationId),
      bifocal: createSolution(
        splitLines,
        `bifocal get ${apiFile} -r -p '.paths[][] | select(.deprecated).operationId'`,
      ),
      peer: createSolution(
        splitLines,
        `yq '.paths[][] | select(.deprecated).operationId' ${apiFile}`,
      ),
    },
    {
      description: 'Which fields can a package have, of what type, how often?',
      file: lockFile,
      expected: fields,
      bifocal: createSolution(
        createWordMatcher(fields),
        `bifocal shape ${lockFile} -p '.packages[]' -d 1`,
      ),
      peer: createSolution(
        createWordMatcher(fields),
        `yq '.packages[][] | key + " " + tag' ${lockFile} | sort | uniq -c`,
      ),
    },
    {
      description: 'How many resources, by kind?',
      file: manifestsFile,
      expected: countByValue(
        parseAllDocuments(readFile(manifestsFile)).map((document) => document.get('kind')),
      ),
      bifocal: createSolution(parseBifocalGroups, `bifocal count ${manifestsFile} --by .kind`),
      peer: createSolution(parseUniqGroups, `yq -N .kind ${manifestsFile} | sort | uniq -c`),
    },
    {
      description: "Which line sets the frontend's image?",
      file: manifestsFile,
      expected: findLineNumber(manifestsFile, '/frontend:v'),
      bifocal: createSolution(
        (output) => JSON.parse(output).entries[0].line,
        `bifocal where ${manifestsFile} -p '.[] | select(${frontend}) | ${image}'`,
      ),
      peer: createSolution(
        Number,
        `yq 'select(${frontend}) | ${image} | line' --header-preprocess=false ${manifestsFile}`,
      ),
    },
    {
      description: 'What is the path of line 53?',
      file: manifestsFile,
      expected: ['containers', 'image'],
      bifocal: createSolution(
        createWordMatcher(['containers', 'image']),
        `bifocal where ${manifestsFile} --at 53`,
      ),
      peer: createSolution(
        createWordMatcher(['containers', 'image']),
        `yq '.. | select(line == 53) | path | join(".")' --header-preprocess=false ${manifestsFile}`,
      ),
    },
    {
      description: 'Which version of anyhow is locked?',
      file: 'Cargo.lock',
      expected: crates.filter(({ name }) => name === 'anyhow').map(({ version }) => version),
      bifocal: createSolution(
        splitLines,
        `bifocal get Cargo.lock -r -p '.package[] | select(.name == "anyhow").version'`,
      ),
      peer: createSolution(
        splitLines,
        `yq -p toml -oy '.package[] | select(.name == "anyhow").version' Cargo.lock`,
      ),
    },
    {
      description: 'How many points are in the border?',
      file: 'canada.json',
      expected: JSON.parse(readFile('canada.json')).features[0].geometry.coordinates.flat().length,
      bifocal: createSolution(
        parseCount,
        'bifocal shape canada.json',
        `bifocal count canada.json -p '.features[].geometry.coordinates[][]'`,
      ),
      peer: createSolution(
        Number,
        `jq -c '[paths | map(numbers |= 0)] | unique[]' canada.json`,
        `jq '[.features[].geometry.coordinates[][]] | length' canada.json`,
      ),
    },
  ];
}

export function createGeneratedFileTasks(directory: string): OutputSizeTask[] {
  const writeFile = (file: string, text: string): void =>
    fs.writeFileSync(path.join(directory, file), text);
  const toJsonLines = (records: object[]): string =>
    records.map((record) => `${JSON.stringify(record)}\n`).join('');
  const random = createRandom();
  const log = Array.from({ length: 100_000 }, (_, id) => generateRecord(id, random));
  const failedRecords = log.filter(({ status }) => status >= 500);
  writeFile(
    'log.jsonl',
    toJsonLines(log.map((record) => (record.id === 90_100 ? { ...record, retry: 2 } : record))),
  );
  writeFile(
    'mixed.jsonl',
    toJsonLines(
      log.map((record) =>
        record.id % 4 === 3 ? { ...record, status: `${record.status}` } : record,
      ),
    ),
  );
  writeFile(
    'broken.jsonl',
    `${toJsonLines(log.slice(0, 60_000))}{"id":\n${toJsonLines(log.slice(60_000))}`,
  );

  const services = Array.from({ length: 40 }, (_, index) => ({
    name: `service${index}`,
    port: 8000 + index,
    replicas: 2,
  }));
  const changedServices = services.map(({ name, port }, index) => ({
    replicas: index === 30 ? 7 : 2,
    port,
    name,
  }));
  changedServices.splice(5, 0, { replicas: 1, port: 9999, name: 'added' });
  writeFile('old.yaml', stringify({ services }));
  writeFile('new.yaml', stringify({ services: changedServices }, { indentSeq: false }));

  const failureFilter = `-p '.[] | select(.status >= 500)'`;
  const formatJqCount = (condition: string): string => `'[inputs | select(${condition})] | length'`;
  return [
    {
      description: 'Which fields do the records have, of what type, how often?',
      file: 'log.jsonl',
      expected: ['email', 'retry'],
      bifocal: createSolution(createWordMatcher(['email', 'retry']), 'bifocal shape log.jsonl'),
      peer: createSolution(
        createWordMatcher(['email', 'retry']),
        `jq -r 'paths as $p | "\\($p | map(strings) | join(".")) \\(getpath($p) | type)"' log.jsonl | sort | uniq -c`,
      ),
    },
    {
      description: 'How many requests failed, by level?',
      file: 'log.jsonl',
      expected: countByValue(failedRecords.map(({ level }) => level)),
      bifocal: createSolution(
        parseBifocalGroups,
        `bifocal count log.jsonl ${failureFilter} --by .level`,
      ),
      peer: createSolution(
        parseUniqGroups,
        `jq -r 'select(.status >= 500).level' log.jsonl | sort | uniq -c`,
      ),
    },
    {
      description: 'How many failed, if some statuses are strings?',
      file: 'mixed.jsonl',
      expected: failedRecords.length,
      bifocal: createSolution(
        parseCount,
        `bifocal count mixed.jsonl ${failureFilter}`,
        `bifocal count mixed.jsonl -p '.[] | select((.status | tonumber) >= 500)'`,
      ),
      // Without the first call, jq overcounts and prints no warning.
      peer: createSolution(
        Number,
        `jq -r '.status | type' mixed.jsonl | sort | uniq -c`,
        `jq -n ${formatJqCount('(.status | tonumber) >= 500')} mixed.jsonl`,
      ),
    },
    {
      description: 'How many failed, if one line is invalid?',
      file: 'broken.jsonl',
      expected: failedRecords.length,
      bifocal: createSolution(
        parseCount,
        `bifocal count broken.jsonl ${failureFilter}`,
        `bifocal count broken.jsonl ${failureFilter} --skip-invalid`,
      ),
      peer: createSolution(
        Number,
        `jq -n ${formatJqCount('.status >= 500')} broken.jsonl`,
        `jq -nR '[inputs | fromjson? | select(.status >= 500)] | length' broken.jsonl`,
      ),
    },
    {
      description: 'What changed, apart from layout and key order?',
      file: 'old.yaml, new.yaml',
      expected: ['added', 'replicas'],
      bifocal: createSolution(
        createWordMatcher(['added', 'replicas']),
        'bifocal diff old.yaml new.yaml',
      ),
      peer: createSolution(
        createWordMatcher(['added', 'replicas']),
        `diff -U2 <(yq -P 'sort_keys(..)' old.yaml) <(yq -P 'sort_keys(..)' new.yaml)`,
      ),
    },
  ];
}
