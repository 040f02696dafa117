import { command, group } from './define/define-command.ts';
import { choice, duration, integer, string } from './define/define-field.ts';

const loadSchemas = (): Promise<typeof import('./built-in-schemas.ts')> =>
  import('./built-in-schemas.ts');
const loadOperationCommands = (): Promise<typeof import('./operations/operation-commands.ts')> =>
  import('./operations/operation-commands.ts');

export const doctor = command({
  summary: 'Report versions, the mode, directories, checks and recent commands',
  readOnly: true,
  tool: false,
  output: async () => (await loadSchemas()).DoctorReport,
  run: async (_inputs, ctx) => (await import('./doctor/doctor-command.ts')).runDoctor(ctx),
  present: async (report, view) =>
    (await import('./doctor/doctor-command.ts')).formatDoctorReport(report, view),
});

/** Commands whose output is derived from the program's definitions. */
export const derivedCommands = {
  contract: command({
    summary: "Print every command's inputs, result, errors and statuses",
    options: {
      against: string({ summary: 'List breaking changes since this contract file', path: 'read' }),
      to: choice({
        summary: 'Print the contract, or the types of bifocal/kit/client',
        placeholder: 'FORMAT',
        choices: ['json', 'typescript'],
        default: 'json',
      }),
    },
    readOnly: true,
    tool: false,
    errors: ['io', 'parse'],
    forms: ['json', 'text'],
    output: async () => (await loadSchemas()).ContractResult,
    run: async (inputs, ctx) =>
      (await import('./contract/contract-command.ts')).runContract(inputs, ctx),
  }),
  skill: command({
    summary: 'Print an Agent Skill that documents this program',
    options: {
      install: string({
        summary: 'Write it under this directory',
        placeholder: 'DIR',
        path: 'write',
      }),
    },
    approval: true,
    tool: false,
    errors: ['io'],
    forms: ['text', 'json'],
    output: async () => (await loadSchemas()).InstalledSkill,
    run: async ({ install }, ctx) =>
      (await import('./manuals/skill-command.ts')).runSkill(install, ctx),
  }),
  mcp: command({
    summary: 'Serve the commands as MCP tools, on standard input and output',
    options: {
      root: string({
        summary: 'Confine files to this directory',
        placeholder: 'DIR',
        path: 'read',
      }),
      timeout: duration({ summary: 'The default timeout of each tool call' }),
    },
    endless: true,
    tool: false,
    errors: ['io'],
    forms: ['text'],
    run: async (inputs, ctx) => (await import('./mcp/mcp-server.ts')).runMcpServer(inputs, ctx),
  }),
  completions: command({
    summary: 'Print the completion script for a shell',
    positionals: { shell: choice({ choices: ['bash', 'zsh', 'fish'], required: true }) },
    options: {
      line: string({ hidden: true }),
      word: string({ hidden: true }),
      fullLine: string({ hidden: true }),
    },
    readOnly: true,
    cooperative: true,
    tool: false,
    forms: ['text'],
    run: async (inputs, ctx) =>
      (await import('./completions/shell-adapters.ts')).runCompletions(inputs, ctx),
  }),
  manual: command({
    summary: 'Print the manual of every command',
    positionals: { format: choice({ choices: ['man', 'markdown'], default: 'man' }) },
    readOnly: true,
    tool: false,
    forms: ['text'],
    run: async ({ format }, ctx) =>
      (await import('./manuals/manual-command.ts')).runManual(format, ctx),
  }),
};

const singleOperationDefinition = {
  tool: false,
  positionals: { name: string({ summary: 'operations/ID, or just the ID', required: true }) },
  errors: ['not_found', 'failed'] as const,
  output: async () => (await loadSchemas()).Operation,
};

export const operations = group({
  summary: 'Manage commands that were started with --async',
  commands: {
    list: command({
      summary: 'List operations, newest first',
      tool: false,
      readOnly: true,
      options: { limit: integer({ summary: 'Maximum count; 0 for all', default: 20, min: 0 }) },
      output: async () => (await loadSchemas()).OperationList,
      run: async ({ limit }, ctx) => (await loadOperationCommands()).listOperations(limit, ctx),
    }),
    describe: command({
      summary: 'Show the current state of an operation',
      readOnly: true,
      ...singleOperationDefinition,
      run: async ({ name }, ctx) => (await loadOperationCommands()).describeOperation(name, ctx),
    }),
    wait: command({
      summary: 'Wait for an operation to finish',
      readOnly: true,
      ...singleOperationDefinition,
      errors: [...singleOperationDefinition.errors, 'pending'],
      options: {
        timeout: duration({ summary: 'Stop waiting after this duration (2.5, 90s, 2m)' }),
      },
      run: async ({ name, timeout }, ctx) =>
        (await loadOperationCommands()).waitForOperation(name, timeout, ctx),
    }),
    cancel: command({
      summary: 'Terminate an operation and its child processes',
      destructive: true,
      ...singleOperationDefinition,
      run: async ({ name }, ctx) => (await loadOperationCommands()).cancelOperation(name, ctx),
    }),
  },
});
