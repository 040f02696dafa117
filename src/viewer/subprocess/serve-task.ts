/**
 * The body of a task process. A program runs outside the viewer's process, because only a process
 * can be stopped at any point and can exhaust its heap without aborting the viewer.
 */
import { join } from 'node:path';
import { resolvePath } from 'bifocal/kit';
import { Fault, type OptionFormatter, renderMessage } from '../../errors.ts';
import { getMinPlannedBytes } from '../../query/program/program-options.ts';
import { JsonOutput, type ProgramOutput } from '../../query/program/program-output.ts';
import { ProgramRun } from '../../query/program/run-program.ts';
import { openSource } from '../../source/open.ts';
import type { Source } from '../../source/source.ts';
import { TaskContext, type TaskOptions } from '../../task-context.ts';
import { SortingOutput } from './external-sort.ts';
import { createLocatingOutput, LOCATION_STAGE } from './locate-result.ts';
import { TaskChannel } from './task-channel.ts';
import type { ProgramCall, Task, TaskInput } from './task-protocol.ts';

const PROGRESS_INTERVAL_MS = 100;
const MAX_WARNING_COUNT = 20;
const MAX_WARNING_LENGTH = 1000;

class TaskServer {
  private readonly viewerPid = process.ppid;
  private readonly taskOptions: TaskOptions;
  private lastProgressMs = 0;
  private warningCount = 0;

  constructor(
    private readonly channel: TaskChannel,
    formatOption: OptionFormatter,
  ) {
    this.taskOptions = {
      formatOption,
      progress: (_, doneCount, totalCount) => this.reportProgress(doneCount, totalCount),
      // The viewer shows the invalid lines itself.
      onWarning: ({ code, message }) => code.includes('skipped') || this.reportWarning(message),
    };
  }

  async runTask(task: Task): Promise<void> {
    const { channel } = this;
    const { input } = task;
    const jsonOutput = new JsonOutput({ indent: 0, hasNewline: true }, channel.writeOutput);
    switch (task.type) {
      case 'query':
        return this.runProgram(input, task.call, jsonOutput);
      case 'sort':
        return this.runProgram(input, task.call, new SortingOutput(channel, task.isDescending));
      case 'locate': {
        const output = createLocatingOutput(task, (address) => {
          if (address) channel.sendMessage({ type: 'address', address });
          process.exit();
        });
        const program = task.call.program + LOCATION_STAGE;
        return this.runProgram(input, { ...task.call, program }, output);
      }
      case 'diff': {
        const { writeChanges } = await import('./write-changes.ts');
        return writeChanges(
          await this.openInput(input),
          await this.openInput(task.other),
          jsonOutput,
        );
      }
    }
  }

  private openInput(input: TaskInput): Promise<Source> {
    const { name, transport, options } = input;
    const origin =
      transport === 'file' ? name : { name, chunks: this.channel.readInput(input, false) };
    return openSource(origin, { ...options, ...this.taskOptions, lazy: true });
  }

  private async runProgram(
    input: TaskInput,
    { program, ...inputMode }: ProgramCall,
    output: ProgramOutput,
  ): Promise<void> {
    const { env } = process;
    const isStreamed = input.transport === 'records';
    await new ProgramRun({
      program,
      origins: isStreamed ? ['-'] : await this.openInput(input),
      access: {
        openOptions: { ...input.options, ...this.taskOptions },
        resolvePath: (path) => resolvePath(input.options.cwd, path),
        getStdin: () => ({ name: '-', chunks: this.channel.readInput(input, true) }),
      },
      options: {
        ...inputMode,
        variables: new Map(),
        positionalValues: [],
        libraryPath: env.HOME ? [join(env.HOME, '.jq')] : [],
        env,
        writeStderr: (text) => this.reportWarning(text),
        // A non-terminating program must not outlive a viewer that was killed.
        checkLimits: () => process.ppid !== this.viewerPid && process.exit(),
        // A plan is compiled again for each segment of a stream, which offsets its speedup.
        minPlannedBytes: isStreamed ? Number.POSITIVE_INFINITY : getMinPlannedBytes(env),
      },
      output,
      context: new TaskContext(this.taskOptions),
    }).execute();
  }

  private reportProgress(doneCount: number, totalCount: number | undefined): void {
    if (!totalCount || Date.now() - this.lastProgressMs < PROGRESS_INTERVAL_MS) return;
    this.lastProgressMs = Date.now();
    this.channel.sendMessage({ type: 'progress', fraction: doneCount / totalCount });
  }

  private reportWarning(text: string): void {
    if (this.warningCount++ >= MAX_WARNING_COUNT) return;
    this.channel.sendMessage({ type: 'warning', text: text.slice(0, MAX_WARNING_LENGTH).trim() });
  }
}

/** Runs the one task of this process. `formatOption` formats the options that messages name. */
export async function serveTask(formatOption: OptionFormatter): Promise<void> {
  const channel = new TaskChannel();
  const task = channel.readTask();
  if (!task) return;
  try {
    await new TaskServer(channel, formatOption).runTask(task);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const { message, hint, file } = error.init;
    const init = {
      ...error.init,
      message: renderMessage(message, formatOption),
      hint: hint && renderMessage(hint, formatOption),
      file: file === '-' ? task.input.name : file,
    };
    channel.sendMessage({ type: 'fault', init });
  }
}
