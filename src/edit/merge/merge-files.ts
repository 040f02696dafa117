/** The merge driver: reads three files, and replaces OURS with the merged text. */
import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { createMemorySource, readRange } from '../../engine/byte-source.ts';
import { Fault } from '../../errors.ts';
import type { Format } from '../../formats/format.ts';
import { AtomicFile } from '../../io/atomic-file.ts';
import { createWriteConflictFault } from '../../io/file-error.ts';
import { type Input, openInput } from '../../io/input.ts';
import { findDuplicateKeys } from '../../query/check/find-duplicate-keys.ts';
import { addFileContext } from '../../source/error-context.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import { TaskContext } from '../../task-context.ts';
import { encodeOutput } from '../encode-output.ts';
import { mergeDocuments } from './merge-documents.ts';
import type { Versions } from './merge-node.ts';
import { insertConflictMarkers, type MarkerOptions } from './merge-text.ts';
import type { MergeConflict } from './merge-values.ts';
import { type ContentOptions, withParsedContent } from './parse-content.ts';

/** Each version is held in memory as one string. */
const MAX_FILE_BYTES = 500 * 1024 * 1024;
const MAX_LISTED_CONFLICT_COUNT = 200;
/** `git merge-file` exits with its conflict count, up to this number. */
const MAX_GIT_CONFLICT_STATUS = 127;

export interface MergeOptions extends MarkerOptions, ContentOptions {
  /** Registers a cleanup function that runs if the process exits during the merge. */
  onExit?(cleanUp: () => void): unknown;
}

export interface MergeResult {
  file: string;
  /** Null if `git merge-file` merged the lines. */
  format: string | null;
  clean: boolean;
  conflicts: MergeConflict[];
  /** The number of conflicts. Those of `git merge-file` have no paths, and are not listed. */
  total: number;
  truncated: boolean;
}

interface MergeOutput {
  bytes: Buffer;
  format: string | null;
  conflicts: MergeConflict[];
  total: number;
}

/** A version's decoded text, and how it was stored. */
interface DecodedVersion {
  text: string;
  input: Input;
  format: Format;
}

async function readFile(file: string, { cwd, maxSize }: SourceOptions): Promise<Buffer> {
  try {
    const input = await openInput(file, {
      cwd,
      maxBytes: Math.min(maxSize ?? MAX_FILE_BYTES, MAX_FILE_BYTES),
    });
    try {
      return Buffer.from(readRange(input.bytes, 0, input.size));
    } finally {
      input.close();
    }
  } catch (error) {
    throw addFileContext(error, { file });
  }
}

function decodeVersion(bytes: Buffer, options: MergeOptions): Promise<DecodedVersion> {
  return withParsedContent(bytes, options, (source) => {
    const { input, format } = source;
    return { text: readRange(input.bytes, 0, input.size).toString(), input, format };
  });
}

async function mergeStructure(
  contents: Versions<Buffer>,
  options: MergeOptions,
): Promise<MergeOutput> {
  const ours = await decodeVersion(contents.ours, options);
  const { name: kind, loadEditRules } = ours.format;
  if (!loadEditRules)
    throw new Fault({
      code: 'unsupported',
      message: `The format ${kind} has no structure to merge`,
    });
  const theirs = await decodeVersion(contents.theirs, options);
  const base = /\S/.test(contents.base.toString('latin1'))
    ? await decodeVersion(contents.base, options)
    : undefined;
  const texts = { base: base?.text ?? '', ours: ours.text, theirs: theirs.text };
  const readOptions = { ...options.readOptions, encoding: 'utf-8' };
  const merged = await mergeDocuments(texts, kind, { name: options.name, readOptions });
  const { conflicts } = merged;
  const text = conflicts.length > 0 ? insertConflictMarkers(merged, options) : merged.ours;
  const hasBaseEncoding =
    ours.input.encoding === base?.input.encoding &&
    ours.input.hasByteOrderMark === base?.input.hasByteOrderMark;
  const bytes = Buffer.from(text);
  const chunks: Buffer[] = [];
  for await (const chunk of encodeOutput(
    { ...createMemorySource(bytes), size: bytes.length },
    (hasBaseEncoding ? theirs : ours).input,
  ))
    chunks.push(Buffer.from(chunk));
  return { bytes: Buffer.concat(chunks), format: kind, conflicts, total: conflicts.length };
}

/** git gets copies of `contents`, because an input may be a pipe that has been read. */
function spawnGitMergeFile(
  contents: Versions<Buffer>,
  options: MarkerOptions,
): SpawnSyncReturns<Buffer> {
  const { markerSize, oursLabel, theirsLabel } = options;
  const labels = [oursLabel, 'base', theirsLabel].flatMap((label) => ['-L', label]);
  const directory = mkdtempSync(join(tmpdir(), 'bifocal-'));
  try {
    const paths = (['ours', 'base', 'theirs'] as const).map((version) => {
      writeFileSync(join(directory, version), contents[version]);
      return join(directory, version);
    });
    const args = ['merge-file', '--stdout', `--marker-size=${markerSize}`, ...labels, ...paths];
    return spawnSync('git', args, { maxBuffer: 3 * MAX_FILE_BYTES });
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

function runGitMergeFile(contents: Versions<Buffer>, options: MergeOptions): MergeOutput {
  const { status, stdout, stderr, error } = spawnGitMergeFile(contents, options);
  if (status !== null && status <= MAX_GIT_CONFLICT_STATUS)
    return { bytes: stdout, format: null, conflicts: [], total: status };
  throw new Fault({
    kind: 'io',
    code: 'io',
    message: `${options.name} cannot be merged by structure, and git merge-file failed: ${error?.message ?? stderr.toString().trim()}`,
    hint: 'Our version is unchanged, and has none of their changes.',
  });
}

/** Returns the number of duplicate keys, or infinity if `bytes` does not parse. */
async function countValidationErrors(bytes: Buffer, options: MergeOptions): Promise<number> {
  try {
    return await withParsedContent(bytes, options, async (source) => {
      if (!source.isInMemory)
        return (await findDuplicateKeys(source, MAX_LISTED_CONFLICT_COUNT)).length;
      return source.reader.warnings.filter(({ code }) => code === 'duplicate_key').length;
    });
  } catch (error) {
    if (error instanceof Fault) return Number.POSITIVE_INFINITY;
    throw error;
  }
}

/** Merges by line. A clean result that is less valid than both sides is a conflict. */
async function mergeWithGit(
  contents: Versions<Buffer>,
  options: MergeOptions,
): Promise<MergeOutput> {
  const output = runGitMergeFile(contents, options);
  if (output.total > 0) return output;
  const errorCount = await countValidationErrors(output.bytes, options);
  for (const bytes of [contents.ours, contents.theirs])
    if (errorCount === 0 || errorCount <= (await countValidationErrors(bytes, options)))
      return output;
  // Latin-1 maps each byte to one character, which preserves any encoding that git can merge.
  const texts = { ours: contents.ours.toString('latin1'), theirs: output.bytes.toString('latin1') };
  const [oursLabel, theirsLabel] = [options.oursLabel, options.theirsLabel].map((label) =>
    Buffer.from(label).toString('latin1'),
  );
  const bytes = Buffer.from(
    insertConflictMarkers(texts, { ...options, oursLabel, theirsLabel }),
    'latin1',
  );
  return { bytes, format: null, conflicts: [{ path: '.', reason: 'invalid' }], total: 1 };
}

async function mergeContents(
  contents: Versions<Buffer>,
  options: MergeOptions,
): Promise<MergeOutput> {
  try {
    return await mergeStructure(contents, options);
  } catch (error) {
    if (!(error instanceof Fault) || error.kind === 'usage' || error.kind === 'io') throw error;
    const output = await mergeWithGit(contents, options);
    new TaskContext(options.readOptions).warn(
      'merged_by_line',
      `${options.name} was merged by git merge-file, because a version cannot be read: ${error.message}`,
      { file: options.name, cause: error.code },
    );
    return output;
  }
}

/** Writes the merge of `files` to `files.ours`, with conflict markers if necessary. */
export async function mergeFiles(
  files: Versions<string>,
  options: MergeOptions,
): Promise<MergeResult> {
  const { readOptions } = options;
  const contents = {
    base: await readFile(files.base, readOptions),
    ours: await readFile(files.ours, readOptions),
    theirs: await readFile(files.theirs, readOptions),
  };
  const { bytes, format, conflicts, total } = await mergeContents(contents, options);
  if (!bytes.equals(contents.ours)) {
    const output = await AtomicFile.open(files.ours, { cwd: readOptions.cwd });
    try {
      options.onExit?.(output.discard);
      output.write(bytes);
      output.commit(() => {
        if (!readFileSync(output.target).equals(contents.ours)) throw createWriteConflictFault();
      });
    } finally {
      output.discard();
    }
  }
  return {
    file: options.name,
    format,
    clean: total === 0,
    conflicts: conflicts.slice(0, MAX_LISTED_CONFLICT_COUNT),
    total,
    truncated: conflicts.length > MAX_LISTED_CONFLICT_COUNT,
  };
}
