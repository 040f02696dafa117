/** The time between SIGTERM and SIGKILL. */
const KILL_DELAY_MS = 1000;

interface ProcessEntry {
  pid: number;
  parentPid: number;
  /** On Windows, which has no process groups, the same as `pid`. */
  groupId: number;
  /** Distinguishes this process from a later one with the same pid. */
  startTime: string;
}

export interface ProcessTree {
  /** Returns the process `pid`, or undefined if it does not exist or is a zombie. */
  find(pid: number): ProcessEntry | undefined;
  /**
   * Sends SIGTERM to the descendants of `rootPid`, except `excludedPids` and their descendants,
   * then SIGKILL after `killDelayMs`.
   */
  stopDescendants(rootPid: number, excludedPids?: readonly number[], killDelayMs?: number): void;
  /** Like `stopDescendants`, for the members of the process group and their descendants. */
  stopProcessGroup(groupId: number): void;
}

/** All methods are synchronous, so they work while a handler blocks the event loop. */
export function createProcessTree(): ProcessTree {
  const fs = process.getBuiltinModule('node:fs');

  function readCommandRows(file: string, args: string[]): string[][] {
    const { spawnSync } = process.getBuiltinModule('node:child_process');
    const { stdout, pid } = spawnSync(file, args, { encoding: 'utf8', windowsHide: true });
    const outputRows = (stdout ?? '').split('\n').map((line) => line.trim().split(/\s+/));
    return outputRows.filter(([firstColumn]) => firstColumn && Number(firstColumn) !== pid);
  }

  function readProcRow(pid: string): string[] {
    try {
      const stat = fs.readFileSync(`/proc/${pid}/stat`, 'latin1');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      return [pid, fields[1], fields[2], fields[0], fields[19]] as string[];
    } catch {
      return [];
    }
  }

  /**
   * Returns rows of pid, parent pid, group id, state and start time. On Linux, `onlyPid` restricts the rows.
   */
  function readProcessRows(onlyPid?: number): string[][] {
    if (process.platform === 'linux') {
      const names = onlyPid ? [String(onlyPid)] : fs.readdirSync('/proc');
      return names.filter((name) => /^\d+$/.test(name)).map(readProcRow);
    }
    if (process.platform !== 'win32') {
      const columns = ['pid=', 'ppid=', 'pgid=', 'stat=', 'lstart='].flatMap((column) => [
        '-o',
        column,
      ]);
      return readCommandRows('env', ['LC_ALL=C', 'TZ=UTC', 'ps', '-A', ...columns]);
    }
    const row =
      '$_.ProcessId, $_.ParentProcessId, $_.ProcessId, "R", $_.CreationDate.Ticks -join " "';
    return readCommandRows('powershell', [
      '-NoProfile',
      '-Command',
      `gcim Win32_Process | % { ${row} }`,
    ]);
  }

  function listProcesses(onlyPid?: number): ProcessEntry[] {
    return readProcessRows(onlyPid)
      .filter(([, , , state]) => state && !state.startsWith('Z'))
      .map(([pid, parentPid, groupId, , ...startTime]) => ({
        groupId: Number(groupId),
        pid: Number(pid),
        parentPid: Number(parentPid),
        startTime: startTime.join(' '),
      }));
  }

  function sendSignal(pids: Iterable<number>, name: NodeJS.Signals): void {
    for (const pid of pids) {
      try {
        process.kill(pid, name);
      } catch {
        // The process has already exited.
      }
    }
  }

  /** Terminates the processes that `isRoot` selects, and their descendants. */
  function stopProcesses(isRoot: (entry: ProcessEntry) => boolean, killDelayMs: number): void {
    // Start times by pid, so that a descendant orphaned since the previous scan is still included.
    const knownTargets = new Map<number, string>();
    const findTargets = (): number[] => {
      const processes = listProcesses();
      const targets = new Set(
        processes.filter(
          (entry) => isRoot(entry) || knownTargets.get(entry.pid) === entry.startTime,
        ),
      );
      for (const { pid, startTime } of targets) {
        knownTargets.set(pid, startTime);
        for (const entry of processes) if (entry.parentPid === pid) targets.add(entry);
      }
      return [...targets].map(({ pid }) => pid);
    };
    let remainingPids = findTargets();
    sendSignal(remainingPids, 'SIGTERM');
    const deadlineMs = Date.now() + killDelayMs;
    while (remainingPids.length > 0 && Date.now() < deadlineMs) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      remainingPids = findTargets();
    }
    sendSignal(remainingPids, 'SIGKILL');
  }

  return {
    find: (pid) => listProcesses(pid).find((entry) => entry.pid === pid),
    stopDescendants: (rootPid, excludedPids = [], killDelayMs = KILL_DELAY_MS) =>
      stopProcesses(
        ({ pid, parentPid }) => parentPid === rootPid && !excludedPids.includes(pid),
        killDelayMs,
      ),
    stopProcessGroup: (groupId) =>
      stopProcesses((entry) => entry.groupId === groupId, KILL_DELAY_MS),
  };
}
