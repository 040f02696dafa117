import { getApprovalFlags } from '../define/built-in-options.ts';
import { getCommand } from '../define/command-lookup.ts';
import type { Program } from '../define/definition-types.ts';
import { appendCommandLog } from '../doctor/command-log.ts';
import { formatJsonDocument } from '../present/format-json.ts';
import { getOutputFormat } from '../present/write-result.ts';
import { captureOutput } from '../process/capture-output.ts';
import { exitProcess } from '../process/node-runtime.ts';
import { createProcessOutput } from '../process/process-host.ts';
import { superviseProcess } from '../process/process-supervisor.ts';
import { sendToParent } from '../process/spawn-role.ts';
import type { Caller, CommandRun } from '../run/command-run.ts';
import { executeCommand } from '../run/execute-command.ts';
import { receiveOperationRequest, type WorkerMessage } from './operation-messages.ts';
import { writeOperationResult } from './operation-result.ts';

/** How long `--async` waits for a gate that the command declares, and for an undeclared gate. */
const DETACH_DELAY_MS = { expected: 5000, possible: 250 };

/**
 * Notifies the command line when it may detach. It waits indefinitely for the first approval gate.
 * Whether another gate follows is unknown, so that wait is bounded. `hasReportedActivity` is true once the
 * handler has reported progress or called `ctx.spawn`.
 */
function sendDetachDelay(
  { invocation, passedGateFlags }: CommandRun,
  hasReportedActivity = false,
): void {
  const { command, providedInputs, program } = invocation;
  if (!program.convention.gatesBeforeDetach || (command.approval && passedGateFlags.size === 0))
    return;
  const canAsk = Object.keys({ ...command.positionals, ...command.options }).some(
    (name) => providedInputs[name] === undefined,
  );
  const isGateExpected =
    passedGateFlags.size < getApprovalFlags(command).length ||
    (canAsk && command.errors?.includes('needs_input'));
  const detachDelayMs =
    DETACH_DELAY_MS[isGateExpected && !hasReportedActivity ? 'expected' : 'possible'];
  sendToParent({ detachDelayMs } satisfies WorkerMessage);
}

/**
 * The entry point of the process that runs an operation's command, as a child of its supervisor.
 */
export async function runOperationWorker(program: Program): Promise<void> {
  const { record, providedInputs, globals, cwd } = await receiveOperationRequest();
  const stdout = createProcessOutput(1);
  let currentRun: CommandRun;
  process.chdir(cwd);

  // If the supervisor exits, the operation is reported as failed, so the handler must be aborted.
  const orphanController = new AbortController();
  setInterval(() => process.ppid !== record.keeper?.pid && orphanController.abort(), 200).unref();

  let isJson = true;
  const caller: Caller = {
    mode: 'program',
    modeReason: 'it runs as an operation',
    cwd,
    env: process.env,
    signal: orphanController.signal,
    isOperation: true,
    supervise: superviseProcess,
    attach(run) {
      currentRun = run;
      captureOutput((chunk) => run.writeLog(chunk));
      sendDetachDelay(run);
    },
    handleGatePassed: sendDetachDelay,
    handleProcessGroup(groupId, isAlive) {
      sendToParent({ groupId, isAlive } satisfies WorkerMessage);
      sendDetachDelay(currentRun, true);
    },
    progress(progress) {
      sendToParent({ progress });
      sendDetachDelay(currentRun, true);
    },
    writeLog: createProcessOutput(2).write,
    writeDocument: (document) => stdout.write(formatJsonDocument(document, true)),
    writeResult(result, run) {
      isJson = getOutputFormat(result) === 'json';
      return writeOperationResult(result, run, stdout.write);
    },
  };
  const name = record.command;
  const invocation = {
    program,
    name,
    command: getCommand(program, name),
    providedInputs,
    globals,
  };
  executeCommand(invocation, caller, (outcome, run) => {
    appendCommandLog(run, outcome);
    sendToParent({ outcome, isJson, isStoppedAtGate: run.isStoppedAtGate });
    exitProcess(outcome.status);
  });
}
