import type { OutputStream } from '../run/cli-host.ts';

const MAX_STDOUT_LENGTH = 1 << 20;
const MAX_STDERR_LENGTH = 1 << 16;

/** Retains what a program prints, for its default result and its error message. */
export class OutputRecorder {
  stdoutText = '';
  isStdoutTruncated = false;
  stderrTail = '';

  /** Returns a function that records each chunk of the stream `name`, and passes it to `write`. */
  tee(name: 'stdout' | 'stderr', write: OutputStream['write']): OutputStream['write'] {
    const decoder = new TextDecoder();
    return (chunk) => {
      const text = typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
      if (name === 'stdout') this.recordStdout(text);
      else this.recordStderr(text);
      write(chunk);
    };
  }

  /** Truncates at a line boundary, because a partial secret would escape redaction. */
  private recordStdout(text: string): void {
    if (this.isStdoutTruncated) return;
    this.stdoutText += text;
    if (this.stdoutText.length <= MAX_STDOUT_LENGTH) return;
    const endIndex = this.stdoutText.lastIndexOf('\n', MAX_STDOUT_LENGTH - 1) + 1;
    this.stdoutText = this.stdoutText.slice(0, endIndex);
    this.isStdoutTruncated = true;
  }

  private recordStderr(text: string): void {
    this.stderrTail += text;
    if (this.stderrTail.length <= 2 * MAX_STDERR_LENGTH) return;
    const index = this.stderrTail.indexOf('\n', this.stderrTail.length - MAX_STDERR_LENGTH);
    this.stderrTail = index < 0 ? '' : this.stderrTail.slice(index + 1);
  }
}
