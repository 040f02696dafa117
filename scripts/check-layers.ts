/** Checks the import graph of src/: the layer order, cycles, and unique file names. */
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { parseSync } from 'rolldown/utils';

/** From lowest to highest. A module may import its own entry and entries in earlier rows. */
const LAYERS = [
  ['errors.ts', 'format-count.ts', 'kit'],
  ['task-context.ts'],
  ['engine', 'startup'],
  ['value'],
  ['formats'],
  ['io'],
  ['parallel'],
  ['source'],
  ['language'],
  ['query'],
  ['edit'],
  ['viewer', 'library'],
  ['commands'],
  ['bin.ts', 'index.ts', 'worker.ts'],
];

/** Names that denote the same role in each command, format or entry point. */
const ROLE_NAMES = new Set(
  `index bin worker definition handler schema render
   parse stringify edit literals edit-style edit-syntax dialect`.split(/\s+/),
);

function listImports(file: string): string[] {
  const text = readFileSync(`src/${file}`, 'utf8');
  const { staticImports, staticExports, dynamicImports } = parseSync(file, text).module;
  const specifiers = [
    ...staticImports.map(({ moduleRequest }) => moduleRequest.value),
    ...staticExports.flatMap(({ entries }) =>
      entries.map((entry) => entry.moduleRequest?.value ?? ''),
    ),
    ...dynamicImports.map(({ moduleRequest: { start, end } }) => text.slice(start + 1, end - 1)),
  ];
  return specifiers
    .filter((specifier) => /^\..*\.ts$/.test(specifier))
    .map((specifier) => posix.join(posix.dirname(file), specifier));
}

function* findLayerViolations(graph: Map<string, string[]>): Generator<string> {
  const getLayerIndex = (entry: string): number => LAYERS.findIndex((row) => row.includes(entry));
  for (const [file, imports] of graph) {
    const [entry] = file.split('/');
    if (getLayerIndex(entry) < 0) yield `${file} is in no layer`;
    for (const target of imports) {
      const [targetEntry] = target.split('/');
      if (targetEntry !== entry && getLayerIndex(targetEntry) >= getLayerIndex(entry)) {
        yield `${file} imports ${target}, which is not in a lower layer`;
      }
    }
  }
}

function findCycles(graph: Map<string, string[]>): string[] {
  const cycles: string[] = [];
  const finishedFiles = new Set<string>();
  const visitFile = (file: string, ancestors: readonly string[]): void => {
    if (ancestors.includes(file)) {
      cycles.push(
        `Import cycle: ${[...ancestors.slice(ancestors.indexOf(file)), file].join(' -> ')}`,
      );
    } else if (!finishedFiles.has(file)) {
      for (const target of new Set(graph.get(file))) visitFile(target, [...ancestors, file]);
      finishedFiles.add(file);
    }
  };
  for (const file of graph.keys()) visitFile(file, []);
  return cycles;
}

function* findDuplicateNames(files: readonly string[]): Generator<string> {
  const fileByName = new Map<string, string>();
  for (const file of files) {
    const name = posix.basename(file, '.ts');
    const otherFile = fileByName.get(name);
    if (otherFile && !ROLE_NAMES.has(name)) yield `${file} has the same name as ${otherFile}`;
    fileByName.set(name, file);
  }
}

const files = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => file.replaceAll('\\', '/'));
const graph = new Map(files.map((file) => [file, listImports(file)]));
const violations = [
  ...findLayerViolations(graph),
  ...findCycles(graph),
  ...findDuplicateNames(files),
];
for (const violation of violations) console.error(violation);
process.exitCode = violations.length > 0 ? 1 : 0;
