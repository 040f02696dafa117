import type { ProgressEvent } from '../define/runtime-types.ts';
import type { CommandRun } from '../run/command-run.ts';

/** A longer line is split into several events, which bounds the buffer. */
const MAX_LINE_LENGTH = 1 << 16;

/** Converts the progress and log output of a run to the events of the `eventStream` convention. */
export class EventStream {
  private readonly decoder = new TextDecoder();
  private partialLine = '';

  constructor(private readonly emit: (event: object) => void) {}

  writeProgress({ elapsed, operation, progress }: ProgressEvent, run: CommandRun): void {
    const snapshot = run.operation?.getSnapshot();
    this.emit({
      elapsed,
      operation: snapshot?.name,
      progress: operation,
      fraction: progress,
      snapshot: run.invocation.globals.verbose ? snapshot : undefined,
    });
  }

  /** Emits one event for each complete line. An undefined `chunk` flushes the last line. */
  writeLog(chunk: string | Uint8Array | undefined, run: CommandRun): void {
    const text =
      typeof chunk === 'string' ? chunk : this.decoder.decode(chunk, { stream: !!chunk });
    const lines = text.split('\n');
    lines[0] = this.partialLine + lines[0];
    this.partialLine = lines.pop() as string;
    if (this.partialLine.length > (chunk === undefined ? 0 : MAX_LINE_LENGTH)) {
      lines.push(this.partialLine);
      this.partialLine = '';
    }
    for (const line of lines) this.emit({ elapsed: run.elapsedText, log: line.replace(/\r$/, '') });
  }
}
