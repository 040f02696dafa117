import { existsSync, readFileSync } from 'node:fs';
import type { Context, DoctorCheckResult, Program } from '../define/definition-types.ts';
import type { Mode, ProgramDirectories, View } from '../define/runtime-types.ts';
import { toFailure } from '../run/describe-failure.ts';
import { type CommandLogEntry, getCommandLogPaths } from './command-log.ts';

export interface DoctorReport {
  ok: boolean;
  versions: Record<string, string>;
  platform: string;
  mode: Mode;
  modeReason: string;
  folders: ProgramDirectories;
  checks: (DoctorCheckResult & { name: string })[];
  commands: (Omit<CommandLogEntry, 'schemaVersion' | 'time'> & { time: string })[];
}

const MAX_RECENT_COMMAND_COUNT = 20;

function parseLogLine(line: string): DoctorReport['commands'] {
  try {
    const { schemaVersion, time, ...rest } = JSON.parse(line) as CommandLogEntry;
    return schemaVersion === 1 ? [{ time: new Date(time).toISOString(), ...rest }] : [];
  } catch {
    // The line is truncated, or is the empty string after the last newline.
    return [];
  }
}

async function runCheck(
  check: NonNullable<Program['checks']>[string],
  ctx: Context,
): Promise<DoctorCheckResult> {
  try {
    return await check(ctx);
  } catch (error) {
    return { ok: false, message: toFailure(error).message };
  }
}

export async function runDoctor(ctx: Context): Promise<DoctorReport> {
  const { program, mode, modeReason, folders: directories } = ctx;
  const checks: DoctorReport['checks'] = [];
  for (const [name, check] of Object.entries(program.checks ?? {})) {
    ctx.phase(`check ${name}`);
    checks.push({ name, ...(await runCheck(check, ctx)) });
  }
  const isOk = checks.every((check) => check.ok);
  if (!isOk) ctx.setStatus(program.convention.statuses.failed);
  const lines = getCommandLogPaths(directories.state)
    .filter((file) => existsSync(file))
    .flatMap((file) => readFileSync(file, 'utf8').split('\n'));
  return {
    ok: isOk,
    versions: { [program.name]: program.version, node: process.versions.node },
    platform: `${process.platform}-${process.arch}`,
    mode,
    modeReason,
    folders: directories,
    checks,
    commands: lines.flatMap(parseLogLine).slice(-MAX_RECENT_COMMAND_COUNT),
  };
}

/**
 * Formats the report in person mode. Phase timings are summed so that each command fits on one
 * line.
 */
export function formatDoctorReport({ commands, ...rest }: DoctorReport, view: View): string {
  const rows = commands.map(({ time, command, options, status, error, phases }) => ({
    time: time.replace(/\.\d+/, ''),
    ms: Object.values(phases).reduce((sum, durationMs) => sum + durationMs, 0),
    status: error ?? status,
    command: [command, ...options].join(' ').trim(),
  }));
  return view.data({ ...rest, commands: rows });
}
