import { derivedCommands, doctor, operations } from './built-in-commands.ts';
import { getVariableName, listCommands } from './define/command-lookup.ts';
import { filter } from './define/convention.ts';
import type { Program, ProgramSettings } from './define/definition-types.ts';
import { createProcessHost } from './process/process-host.ts';
import { runCommandLine } from './run/command-line.ts';

async function runMain(program: Program): Promise<void> {
  program.spawnInfo = {
    args: [...process.execArgv, process.argv[1] ?? ''],
    cwd: process.cwd(),
    detachedPids: [],
  };
  const variable = getVariableName(program, 'PROCESS_ROLE');
  const role = process.env[variable];
  if (!role) return runCommandLine(program, createProcessHost());
  // Child processes of the handler must not inherit the role.
  delete process.env[variable];
  if (role === 'tools') return (await import('./mcp/tool-runner.ts')).runToolProcess(program);
  if (role === 'supervisor')
    return (await import('./operations/operation-supervisor.ts')).runOperationSupervisor(program);
  return (await import('./operations/operation-worker.ts')).runOperationWorker(program);
}

export function program(settings: ProgramSettings): Program {
  const created: Program = {
    ...settings,
    convention: settings.convention ?? filter,
    commands: settings.commands ?? {},
    main: () => runMain(created),
  };
  const hasLongCommand = listCommands(created).some(([, command]) => command.long);
  // In a single-command program without `checks`, `doctor` is an ordinary argument.
  const hasDoctor = settings.commands || settings.checks;
  const builtInCommands = {
    ...(hasLongCommand && { operations }),
    ...(hasDoctor && { doctor }),
    ...(settings.commands && derivedCommands),
  };
  const { mcp } = derivedCommands;
  if (settings.commands && settings.serverOptions)
    builtInCommands.mcp = { ...mcp, options: { ...mcp.options, ...settings.serverOptions.fields } };
  created.commands = { ...settings.commands, ...builtInCommands, ...settings.commands };
  return created;
}
