import { readChunks } from '../../engine/byte-source.ts';
import { formatPath, type Path } from '../../engine/cursor/path.ts';
import { Fault } from '../../errors.ts';
import type { WriterName } from '../../formats/format.ts';
import { addSubtreeTags, getFirstItemTags, type TagTable } from '../../formats/plist/tag-table.ts';
import { Spool } from '../../io/spool.ts';
import { openSource } from '../../source/open.ts';
import { Source } from '../../source/source.ts';
import type { TaskContext } from '../../task-context.ts';
import { NodeReference } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { convertSource } from '../convert/convert.ts';
import { findInput } from './program-input.ts';
import type { OutputOptions } from './program-options.ts';
import { type ChunkSink, JsonOutput, type ProgramOutput } from './program-output.ts';

/** Removes the position in the spooled results, and the options of `convert`, from `error`. */
function toResultError(error: unknown, to: string): unknown {
  if (!(error instanceof Fault) || error.code !== 'unwritable') return error;
  const path = error.init.facts?.path;
  const isRoot = path === '.' || path === '.[0]';
  return error.withDetails({
    message: error.message.replace(/^-:\d+:\d+: /, ''),
    hint:
      isRoot && (to === 'toml' || to === 'hcl') ? 'Make the program return one object.' : undefined,
    facts: { to, path },
  });
}

/**
 * Spools the results as JSON Lines, and converts them to one document: the only result, or else the
 * array of all results.
 */
export class DocumentOutput implements ProgramOutput {
  readonly serialized: ProgramOutput['serialized'];
  readonly copiedFormat: string | undefined;
  private readonly spool = new Spool();
  private readonly lines: JsonOutput;
  /** The only result so far, if it is a node of a file in the output format. */
  private sourceNode: { source: Source; path: string } | undefined;
  private emittedCount = 0;
  /** For a property list. Each path starts with the index of a result. */
  private readonly tags: TagTable = new Map();

  constructor(
    private readonly to: WriterName | 'table',
    private readonly options: OutputOptions,
    private readonly write: ChunkSink,
    private readonly context: TaskContext,
  ) {
    const printOptions = { indent: 0, sortsKeys: options.sortKeys, hasNewline: true };
    this.lines = new JsonOutput(printOptions, (chunk) => this.spool.append(chunk));
    if (to === 'plist' || ((to === 'xml' || to === 'toml' || to === 'hcl') && !options.sortKeys))
      this.copiedFormat = to;
    else this.serialized = this.lines.serialized;
  }

  emit(value: Value): void {
    this.lines.emit(value);
    this.sourceNode = undefined;
    if (this.to === 'plist') this.addTags(value, [this.emittedCount]);
    if (this.emittedCount++ > 0 || this.options.sortKeys || !(value instanceof NodeReference))
      return;
    const input = findInput(value);
    if (!input || input.source.format.name !== this.copiedFormat) return;
    // The file is in memory, so a new handle can read it after the run has closed it.
    const { file, format, input: bytes, settings, reader, context } = input.source;
    const source = new Source({ file, format, input: bytes, settings, reader, context });
    const path = input.withNodeCursor(value, (cursor) => formatPath(cursor.getPath()));
    this.sourceNode = { source, path };
  }

  flush(): void {}

  async finish(): Promise<void> {
    const { spool, sourceNode } = this;
    this.lines.flush();
    if (sourceNode) return this.writeDocument(sourceNode.source, sourceNode.path);
    if (spool.size === 0) return;
    const chunks = readChunks(spool, 0, spool.size);
    const source = await openSource({ name: '-', chunks }, { kind: 'jsonl' });
    try {
      const path = source.createCursor().length === 1 ? '.[0]' : '.';
      await this.writeDocument(source.withContext(this.context), path);
    } finally {
      source.close();
    }
  }

  close(): void {
    this.spool.close();
  }

  private addTags(value: Value, path: Path): void {
    if (value instanceof Map || Array.isArray(value))
      for (const [step, child] of value.entries()) this.addTags(child, [...path, step]);
    if (!(value instanceof NodeReference)) return;
    const input = findInput(value);
    if (input?.source.format.name !== 'plist') return;
    const { positions } = input.source.reader;
    input.withNodeCursor(value, (cursor) => addSubtreeTags(this.tags, cursor, positions, path));
  }

  private async writeDocument(source: Source, path: string): Promise<void> {
    const { to } = this;
    const { indent, verbatim } = this.options;
    const tags = path === '.' ? this.tags : getFirstItemTags(this.tags);
    try {
      const chunks =
        to === 'table'
          ? (await import('./aligned-table.ts')).alignTable(
              convertSource(source, { to: 'csv', path, verbatim: true }),
            )
          : convertSource(source, { to, path, indent, verbatim, tags });
      for await (const chunk of chunks) this.write(chunk);
    } catch (error) {
      throw toResultError(error, to);
    }
  }
}
