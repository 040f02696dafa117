/** Opens the files and streams that a program reads. */
import { Fault } from '../../errors.ts';
import { walkFiles } from '../../io/directory-walk.ts';
import type { StreamInput } from '../../io/input.ts';
import { openSource } from '../../source/open.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import { Source } from '../../source/source.ts';
import type { TaskContext } from '../../task-context.ts';
import type { InputModeOptions } from './input-mode.ts';
import { createProgramInput, type ProgramInput } from './program-input.ts';
import type { FileAccess } from './program-options.ts';

/** The inputs of one run. Call only one of the two `open` methods, once. */
export interface ProgramInputs {
  /** Yields one open input at a time, and leaves the last open. With `isStreaming`, a pipe is read as its records arrive. */
  openEach(isStreaming: boolean): AsyncIterable<ProgramInput>;
  /**
   * Opens all files, for a caller that cannot wait between them. They stay open until the run ends.
   * With `isStreaming`, iterating over `inputs` waits for the records of a pipe.
   */
  openAll(
    isStreaming: boolean,
  ): Promise<{ files: ProgramInput[]; inputs: Iterable<ProgramInput>; hasStream: boolean }>;
}

export interface InputHooks {
  context: TaskContext;
  onOpen(input: ProgramInput): void;
  /** Called while `input` is still readable. */
  onClose(input: ProgramInput): void;
  /** Called before a read that may wait for a pipe. */
  onWait(): void;
}

/** Closes the descriptor of a file whose bytes are in memory. */
function releaseDescriptor(source: Source): Source {
  const { file, format, input, settings, reader, context } = source;
  if (input.range || !source.isIndexed) return source;
  input.close();
  return new Source({ file, format, settings, reader, context, input: { ...input, close() {} } });
}

export class InputFiles implements ProgramInputs {
  private readonly openInputs = new Set<ProgramInput>();
  private readonly openOptions: SourceOptions;

  /** A `Source` in `origins` belongs to the caller, and is not closed. */
  constructor(
    private readonly origins: readonly string[] | Source,
    private readonly access: FileAccess,
    private readonly options: InputModeOptions,
    private readonly hooks: InputHooks,
  ) {
    this.openOptions = Object.create(access.openOptions, {
      lazy: { value: true },
      strict: { value: false },
      ...(options.rawInput && { kind: { value: 'text' } }),
    });
  }

  async *openEach(isStreaming: boolean): AsyncGenerator<ProgramInput> {
    for await (const origin of this.listOrigins()) {
      this.close();
      const inputs =
        isStreaming && origin === '-' ? this.streamInputs() : this.openUnsegmented(origin);
      for await (const input of inputs) {
        this.close();
        yield this.addInput(input);
        input.source.assertUnchanged();
      }
    }
  }

  async openAll(isStreaming: boolean): ReturnType<ProgramInputs['openAll']> {
    const files: ProgramInput[] = [];
    const groups: Iterable<ProgramInput>[] = [];
    for await (const origin of this.listOrigins()) {
      const opened = isStreaming && origin === '-' ? await this.openStreamSync() : origin;
      if (typeof opened === 'object' && Symbol.iterator in opened) groups.push(opened);
      else {
        for await (const input of this.openUnsegmented(opened)) {
          files.push(this.addInput(input));
          groups.push([input]);
        }
      }
    }
    function* concatenateGroups(): Generator<ProgramInput> {
      for (const group of groups) yield* group;
    }
    return { files, inputs: concatenateGroups(), hasStream: groups.length > files.length };
  }

  assertUnchanged(): void {
    for (const { source } of this.openInputs) source.assertUnchanged();
  }

  close(): void {
    for (const input of this.openInputs) this.closeInput(input);
  }

  private async *listOrigins(): AsyncGenerator<string | Source> {
    const { origins, access, hooks } = this;
    if (origins instanceof Source) return yield origins;
    const { cwd, kind } = access.openOptions;
    let fileCount = 0;
    for await (const { file, fault } of walkFiles(origins, { ...access, cwd, kind })) {
      if (fault) throw fault;
      yield file === '/dev/stdin' && access.getStdin ? '-' : file;
      await hooks.context.yieldIfDue('Reading files', ++fileCount);
    }
  }

  /** Yields nothing for an empty file, which has no inputs. */
  private async *openUnsegmented(
    origin: string | StreamInput | Source,
  ): AsyncGenerator<ProgramInput> {
    const { access, options, hooks } = this;
    let source: Source;
    try {
      source =
        origin instanceof Source
          ? origin
          : releaseDescriptor(
              await openSource((origin === '-' && access.getStdin?.()) || origin, this.openOptions),
            );
    } catch (error) {
      if (error instanceof Fault && error.code === 'empty') return;
      throw error;
    }
    yield await createProgramInput(source.withContext(hooks.context), options.text);
  }

  private async *streamInputs(): AsyncGenerator<ProgramInput> {
    const stdin = this.access.getStdin?.();
    if (!stdin) return yield* this.openUnsegmented('-');
    const { openStream } = await import('./stream-segments.ts');
    const stream = await openStream(stdin, this.openOptions, this.options, this.hooks);
    yield* 'name' in stream ? this.openUnsegmented(stream) : stream.readAsync();
  }

  private async openStreamSync(): Promise<string | StreamInput | Iterable<ProgramInput>> {
    const readSync = this.access.getStdin?.().readSync;
    if (!readSync) return '-';
    const { openStream } = await import('./stream-segments.ts');
    const chunks = (function* () {
      for (let chunk = readSync(); chunk; chunk = readSync()) yield chunk;
    })();
    const stdin = { name: '-', chunks };
    const stream = await openStream(stdin, this.openOptions, this.options, this.hooks);
    return 'name' in stream ? stream : this.trackSegments(stream.readSync());
  }

  /** A segment in memory stays readable after it is closed, so the program can retain its nodes. */
  private *trackSegments(segments: Iterable<ProgramInput>): Generator<ProgramInput> {
    for (const segment of segments) {
      yield this.addInput(segment);
      if (segment.isSegment) this.closeInput(segment);
    }
  }

  private addInput(input: ProgramInput): ProgramInput {
    this.openInputs.add(input);
    this.hooks.onOpen(input);
    return input;
  }

  private closeInput(input: ProgramInput): void {
    this.openInputs.delete(input);
    try {
      this.hooks.onClose(input);
      input.source.saveIndexToCache();
    } finally {
      if (!(this.origins instanceof Source)) input.source.close();
    }
  }
}
