#!/usr/bin/env node
import { choice, command, group, program, service, string } from 'bifocal/kit';
import { Project } from './project-store.ts';

const loadSchemas = (): Promise<typeof import('./deploy-schemas.ts')> =>
  import('./deploy-schemas.ts');

const login = command({
  summary: 'Store a token',
  options: {
    token: string({
      ask: 'What is your token?',
      secret: true,
      env: 'DEPLOY_TOKEN',
      validate: (token) => (token.trim() ? undefined : 'it is empty'),
    }),
  },
  output: async () => (await loadSchemas()).Login,
  run({ token }, ctx) {
    new Project(ctx).saveToken(token);
    return { loggedIn: true };
  },
  present: () => 'Logged in.',
});

const build = command({
  summary: "Run this directory's `npm run build`, and store its dist as a version",
  long: true,
  needsLogin: true,
  errors: ['failed', 'not_found'],
  detail: ['log'],
  options: {
    branch: string({
      summary: 'The branch that the version is built for. The script reads it from $DEPLOY_BRANCH',
      placeholder: 'NAME',
      default: 'main',
    }),
  },
  output: async () => (await loadSchemas()).Build,
  run: async ({ branch }, ctx) => (await import('./build-project.ts')).buildProject(branch, ctx),
});

const deploy = command({
  summary: 'Switch an environment to the newest version',
  examples: [{ summary: 'See what would change', args: ['-e', 'production', '--dry-run'] }],
  needsLogin: true,
  destructive: true,
  approval: ['confirm-production'],
  errors: ['not_found'],
  options: {
    environment: choice({
      short: 'e',
      ask: 'Which environment?',
      code: 'ENVIRONMENT_SELECTION_REQUIRED',
      choices: (_inputs, ctx) => new Project(ctx).listEnvironments().map(({ name }) => name),
    }),
  },
  output: async () => (await loadSchemas()).Release,
  async run({ environment }, ctx) {
    const project = new Project(ctx);
    const plan = {
      environment,
      previous: project.getDeployedVersion(environment),
      version: project.getLatestVersion(),
    };
    await ctx.approve({
      plan,
      message: 'This changes what production serves.',
      flag: 'confirm-production',
      when: environment === 'production',
    });
    project.deployVersion(environment, plan.version);
    return { ...plan, directory: project.getVersionDirectory(plan.version) };
  },
  present: ({ environment, version }, { paint }) =>
    `${paint.bold(environment)} now serves ${version}.`,
});

const environment = group({
  summary: 'Work with environments',
  commands: {
    list: command({
      summary: 'List the environments and their versions',
      examples: [{ summary: 'List all environments', args: [] }],
      readOnly: true,
      output: async () => (await loadSchemas()).Environments,
      run: (_inputs, ctx) => ({ environments: new Project(ctx).listEnvironments() }),
    }),
    create: command({
      summary: 'Add an environment',
      errors: ['conflict'],
      positionals: {
        name: string({
          ask: 'What is its name?',
          validate: (name) =>
            /^[a-z][a-z\d-]{0,39}$/.test(name)
              ? undefined
              : 'use up to 40 lowercase letters, digits and hyphens',
        }),
      },
      output: async () => (await loadSchemas()).Environment,
      run: ({ name }, ctx) => new Project(ctx).createEnvironment(name),
    }),
  },
});

program({
  name: 'deploy',
  version: '1.0.0',
  summary: 'Build a directory, and switch environments between its versions',
  convention: service,
  commands: { login, build, deploy, environment },
  login: { check: (ctx) => new Project(ctx).hasToken(), call: { command: 'login' } },
  checks: {
    login(ctx) {
      const ok = new Project(ctx).hasToken();
      return { ok, message: ok ? 'A token is stored.' : 'Run `deploy login`.' };
    },
  },
}).main();
