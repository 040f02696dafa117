/** Finds the keys that a program reads and that no input has. */
import { readRange } from '../../engine/byte-source.ts';
import { Fault } from '../../errors.ts';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import { unwrapValue } from '../../language/runtime/coercion.ts';
import type { TaskContext } from '../../task-context.ts';
import { countChildren, type Value } from '../../value/value.ts';
import type { ProgramInput } from './program-input.ts';

/** The keys of this many objects are compared with a missing key, and then of one in this many. */
const SAMPLE_OBJECT_COUNT = 256;
const MAX_CANDIDATE_COUNT = 10_000;
const SEARCH_BLOCK_BYTES = 1024 * 1024;
/** The whitespace that is examined between a string and a colon. */
const MAX_COLON_DISTANCE = 16;

/** Returns the `keys` that occur as a key at any depth of `input`. */
function findPresentKeys({ source, rows }: ProgramInput, keys: readonly string[]): string[] {
  if (source.parquetFile) return keys.filter((key) => source.parquetFile?.hasField(key));
  if (rows)
    return keys.filter((key) => (source.reader as RowReader).dialect?.columns?.includes(key));
  const literals = new Map(keys.map((key) => [key, Buffer.from(JSON.stringify(key))]));
  const overlap =
    Math.max(...[...literals.values()].map(({ length }) => length)) + MAX_COLON_DISTANCE;
  const { tree } = source.reader;
  const size = source.isIndexed ? tree.index.size : source.input.size;
  for (let start = 0; start < size && literals.size > 0; start += SEARCH_BLOCK_BYTES) {
    const block = readRange(
      tree.source,
      start,
      Math.min(size, start + SEARCH_BLOCK_BYTES + overlap),
    );
    for (const [key, literal] of literals) if (containsKey(block, literal)) literals.delete(key);
  }
  return keys.filter((key) => !literals.has(key));
}

function containsKey(block: Buffer, literal: Buffer): boolean {
  for (let offset = block.indexOf(literal); offset >= 0; offset = block.indexOf(literal, offset)) {
    offset += literal.length;
    if (/^\s*:/.test(block.toString('latin1', offset, offset + MAX_COLON_DISTANCE))) return true;
  }
  return false;
}

/** The lookups of one key that found no member. */
interface Miss {
  count: number;
  /** The keys of those objects. */
  candidates: Set<string>;
  suggestion?: string | undefined;
}

export class MissingKeyTracker {
  private readonly misses = new Map<string, Miss>();
  private readonly presentKeys = new Set<string>();
  private readonly columnNames = new Set<string>();
  private hasRunEnded = false;

  /** Only `programKeys` are tracked, which excludes the keys that builtins read. */
  constructor(private readonly programKeys: ReadonlySet<string>) {}

  addMiss(key: string, object: Value): void {
    if (this.presentKeys.has(key) || !this.programKeys.has(key)) return;
    const miss: Miss = this.misses.get(key) ?? { count: 0, candidates: new Set() };
    if (miss.count === 0) this.misses.set(key, miss);
    const { candidates } = miss;
    if (++miss.count > SAMPLE_OBJECT_COUNT && miss.count % SAMPLE_OBJECT_COUNT !== 0) return;
    if (candidates.size + countChildren(object) > MAX_CANDIDATE_COUNT) return;
    for (const name of (unwrapValue(object) as Map<string, Value>).keys()) candidates.add(name);
  }

  /** A row may have only the columns that the program reads, so the header supplies the others. */
  addColumns({ source, rows }: ProgramInput): void {
    const columns = rows && (source.reader as RowReader).dialect?.columns;
    for (const name of columns ?? []) this.columnNames.add(name);
  }

  /** Records which keys `input` has. Until the run ends, a later input may miss any of them. */
  addInput(input: ProgramInput): void {
    const keys = [...(this.hasRunEnded ? this.misses.keys() : this.programKeys)].filter(
      (key) => !this.presentKeys.has(key),
    );
    if (keys.length === 0) return;
    for (const key of findPresentKeys(input, keys)) this.presentKeys.add(key);
  }

  /** Call after the run. Unless `isStrict`, discards the keys without a near match, to save a search. */
  async findSuggestions(isStrict: boolean): Promise<void> {
    this.hasRunEnded = true;
    for (const [key, miss] of this.misses) {
      const { findSimilarKeys } = await import('../not-found.ts');
      [miss.suggestion] = findSimilarKeys(key, [...miss.candidates, ...this.columnNames]);
      if (miss.suggestion === undefined && !isStrict) this.misses.delete(key);
    }
  }

  /** Warns of each key that no input had or, if `isStrict`, throws for the first. */
  reportKeys(context: TaskContext, isStrict: boolean): void {
    for (const [key, { suggestion }] of this.misses) {
      if (this.presentKeys.has(key)) continue;
      const suggestionText =
        suggestion === undefined ? '' : ` Did you mean ${JSON.stringify(suggestion)}?`;
      const message = `No input has the key ${JSON.stringify(key)}.${suggestionText}`;
      const facts = { key, suggestion };
      if (isStrict) throw new Fault({ kind: 'not_found', code: 'not_found', message, facts });
      context.warn('unknown_key', message, facts);
    }
  }
}
