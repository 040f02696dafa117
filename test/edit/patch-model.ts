/** Model-based testing of random JSON Patches and of reorderings of siblings. */
import fc from 'fast-check';
import { expect } from 'vitest';
import { formatPath, type Path } from '../../src/engine/cursor/path.ts';
import { resolveSingleNode } from '../../src/query/resolve-target.ts';
import { collectPaths, type EditFixture, isContainer, parseWithReference } from './edit-model.ts';
import { applyEdit, applyOperation, createReorderOperation, parseText } from './in-memory-edit.ts';

const OPERATION_NAMES = ['rename', 'move', 'move', 'copy', 'add', 'remove', 'replace'] as const;

function createIndexSampler(seed: number): (length: number) => number {
  const samples = fc.sample(fc.noBias(fc.nat()), { numRuns: 40, seed });
  let sampleIndex = 0;
  return (length) => samples[sampleIndex++ % samples.length] % length;
}

function getValueAtPath(root: unknown, path: Path): any {
  return path.reduce((inner: any, step) => inner[step], root);
}

function formatPointer(path: Path): string {
  return path
    .map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`)
    .join('');
}

/** Applies one random operation to `root`, and returns it. */
function applyRandomOperation(
  root: unknown,
  sampleIndex: (length: number) => number,
  newKey: string,
): Record<string, unknown> | undefined {
  const name = OPERATION_NAMES[sampleIndex(OPERATION_NAMES.length)];
  const paths = collectPaths(root).slice(1);
  if (paths.length === 0) return undefined;
  const path = paths[sampleIndex(paths.length)];
  const [parent, step] = [getValueAtPath(root, path.slice(0, -1)), path[path.length - 1]];
  const value = name === 'add' || name === 'replace' ? 'new' : structuredClone(parent[step]);
  if (name === 'replace') parent[step] = value;
  else if (name !== 'add' && name !== 'copy')
    Array.isArray(parent) ? parent.splice(Number(step), 1) : delete parent[step];
  if (name === 'replace' || name === 'remove')
    return { op: name, path: formatPointer(path), value };
  const containerPaths = collectPaths(root).filter(
    (candidate) =>
      isContainer(getValueAtPath(root, candidate)) &&
      !`${formatPointer(candidate)}/`.startsWith(`${formatPointer(path)}/`),
  );
  const containerPath =
    name === 'rename' ? path.slice(0, -1) : containerPaths[sampleIndex(containerPaths.length)];
  const container = getValueAtPath(root, containerPath);
  const keys = [newKey, newKey, ...Object.keys(container).slice(0, 1)];
  const newStep = Array.isArray(container)
    ? sampleIndex(container.length + 1)
    : keys[sampleIndex(keys.length)];
  if (Array.isArray(container)) container.splice(Number(newStep), 0, value);
  else container[newStep] = value;
  return {
    op: name === 'rename' ? 'move' : name,
    from: formatPointer(path),
    path: formatPointer([...containerPath, newStep]),
    ...(name === 'add' && { value }),
  };
}

async function assertParsesTo(
  { source, hasReferenceParser }: EditFixture,
  after: string,
  expected: unknown,
  description: string,
): Promise<void> {
  expect(await parseText(source.file, after), description).toEqual(expected);
  if (hasReferenceParser)
    expect(parseWithReference(source.format.name, after), description).toEqual(expected);
}

function listComments(text: string): string[] {
  return (text.match(/(?:#|\/\/) (?:note|own) \d+/g) ?? []).sort();
}

export async function verifyRandomPatch(fixture: EditFixture, seed: number): Promise<void> {
  const { source, before, json } = fixture;
  const root = JSON.parse(json);
  const sampleIndex = createIndexSampler(seed);
  const patch = JSON.stringify(
    Array.from({ length: 1 + sampleIndex(5) }, (_, index) =>
      applyRandomOperation(root, sampleIndex, `new${index}`),
    ).filter(Boolean),
  );
  const description = `${patch}\n${before}`;
  const after = await applyEdit(source, { patch }).catch(({ message }) => {
    expect(message, description).toContain('holds only tables');
  });
  if (after === undefined) return;
  await assertParsesTo(fixture, after, root, `${description}\n${after}`);
  const isLossless = JSON.parse(patch).every(
    ({ op, path }: Record<string, string>) => op === 'move' && /\/(?:new)?\d+$/.test(path),
  );
  if (isLossless)
    expect(listComments(after), `${description}\n${after}`).toEqual(listComments(before));
}

/** Shuffles the children of a random container, which must preserve every comment. */
export async function verifyRandomReorder(fixture: EditFixture, seed: number): Promise<void> {
  const { source, before, json } = fixture;
  const root = JSON.parse(json);
  const sampleIndex = createIndexSampler(seed);
  const paths = collectPaths(root).filter((path) => isContainer(getValueAtPath(root, path)));
  const path = paths[sampleIndex(paths.length)];
  const container = getValueAtPath(root, path);
  const keys = Object.keys(container);
  const order: number[] = [];
  for (const index of keys.keys()) order.splice(sampleIndex(index + 1), 0, index);
  if (Array.isArray(container))
    container.splice(0, keys.length, ...order.map((index) => container[index]));
  const cursor = await resolveSingleNode(source, { path: formatPath(path) });
  const description = `${formatPath(path)} ${order}\n${before}`;
  const after = await applyOperation(source, createReorderOperation(cursor, order)).catch(
    ({ message }) => expect.fail(`${message} ${description}`),
  );
  await assertParsesTo(fixture, after, root, `${description}\n${after}`);
  expect(listComments(after), `${description}\n${after}`).toEqual(listComments(before));
  // In TOML, the pairs of a table always precede its subtables.
  if (Array.isArray(container) || source.format.name === 'toml') return;
  const actualKeys = Object.keys(getValueAtPath(await parseText(source.file, after), path));
  expect(actualKeys, description).toEqual(order.map((index) => keys[index]));
}
