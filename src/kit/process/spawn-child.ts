import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Context } from '../define/definition-types.ts';
import type { SpawnResult, SpawnSettings } from '../define/runtime-types.ts';
import { Failure } from '../failure.ts';
import type { CommandRun } from '../run/command-run.ts';
import { createProcessTree } from './process-tree.ts';

const MAX_CAPTURED_BYTES = 64 * 1024 * 1024;

/** A process group id can be reused once the group is empty. */
function hasGroupMembers(groupId: number): boolean {
  try {
    return process.kill(-groupId, 0);
  } catch {
    return false;
  }
}

/**
 * Implements `ctx.spawn`. The child leads a process group, so its descendants are found when the run
 * ends, even if their parent has exited.
 */
export async function spawnChild(
  run: CommandRun,
  ctx: Context,
  file: string,
  args: readonly string[],
  { cwd = '.', env = ctx.env, shell, input, onLine }: SpawnSettings,
): Promise<SpawnResult> {
  if (run.hasEnded && !run.isRunningExitHooks)
    throw new Error('ctx.spawn was called after the run ended');
  const detached = process.platform !== 'win32';
  const child = spawn(file, args, {
    cwd: ctx.resolve(cwd),
    env,
    shell,
    detached,
    windowsHide: true,
  });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];
  const stopChild = (): void => createProcessTree().stopProcessGroup(pid);
  const removeExitHook = ctx.onExit(stopChild);
  run.caller.handleProcessGroup?.(pid, true);
  // A child may exit without reading its input.
  child.stdin.on('error', () => {}).end(input);

  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let capturedBytes = 0;
  const completion = new Promise<SpawnResult>((resolve, reject) => {
    const fail = (error: unknown): void => {
      reject(error);
      child.stdout.destroy();
      child.stderr.destroy();
      stopChild();
    };
    for (const streamName of ['stdout', 'stderr'] as const) {
      child[streamName].on('data', (chunk: Buffer) => {
        run.resetIdleTimeout();
        if (onLine) return;
        output[streamName].push(chunk);
        capturedBytes += chunk.length;
        if (capturedBytes <= MAX_CAPTURED_BYTES) return;
        const message = `The output of ${file} exceeds ${MAX_CAPTURED_BYTES} bytes, the limit of ctx.spawn without onLine.`;
        fail(new Failure({ kind: 'too_large', message }));
      });
      if (!onLine) continue;
      createInterface({ input: child[streamName], crlfDelay: Number.POSITIVE_INFINITY }).on(
        'line',
        (line) => {
          try {
            onLine(line, streamName);
          } catch (error) {
            fail(error);
          }
        },
      );
    }
    child.on('error', reject).on('close', (status, signal) => {
      if (!hasGroupMembers(pid)) {
        removeExitHook();
        run.caller.handleProcessGroup?.(pid, false);
      }
      const [stdout, stderr] = [
        String(Buffer.concat(output.stdout)),
        String(Buffer.concat(output.stderr)),
      ];
      resolve({ status, signal, stdout, stderr });
    });
  });
  return run.rejectOnAbort(completion);
}
