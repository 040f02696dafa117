// A program without a parser. Its first argument names the scenario to run.
import { execSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import readline from 'node:readline';
import readlinePromises from 'node:readline/promises';
import { requireApproval, runWithJsonMode, setResult } from 'bifocal/kit/adapter';
import * as prompts from 'bifocal/kit/prompts';

const writeMarker = () => fs.writeFileSync('marker', 'written');
const gate = { plan: { remove: 'all' } };
const HOSTS = ['alpha', 'beta'];

const scenarios = {
  async prompts() {
    const regions = [
      { name: 'Europe', value: { id: 1 } },
      new prompts.Separator(),
      { name: 'Europe', value: { id: 2 } },
      { name: 'Asia', value: { id: 3 }, disabled: true },
    ];
    const tags = [1, 2, { value: 3, checked: true, disabled: true }];
    const actions = [
      { key: 's', name: 'skip' },
      { key: 'o', name: 'Overwrite', value: true },
    ];
    const searchHosts = (term) => (term ? HOSTS.filter((host) => host.startsWith(term)) : []);
    setResult([
      await prompts.input({ message: 'Your name?', default: 'anonymous', pattern: /^\w+$/ }),
      await prompts.select({ name: 'region', message: 'Region?', choices: regions }),
      await prompts.checkbox({ name: 'tags', message: 'Tags?', choices: tags }),
      await prompts.number({ name: 'timeout', message: 'Timeout?', min: 0, step: 0.1 }),
      await prompts.confirm({ name: 'notify', message: 'Notify?' }),
      await prompts.confirm({ name: 'notify', message: 'Notify again?' }),
      await prompts.expand({ name: 'action', message: 'Action?', choices: actions }),
      await prompts.rawlist({ name: 'size', message: 'Size?', choices: ['small', 'large'] }),
      await prompts.search({ name: 'host', message: 'Host?', source: searchHosts }),
      await prompts.editor({ name: 'note', message: 'Note?' }),
    ]);
  },
  async secrets() {
    const user = await prompts.input({ name: 'user', message: 'User?' });
    const token = await prompts.password({ name: 'token', message: 'Token?' });
    const phrase = await prompts.password({ name: 'phrase', message: 'Phrase?' });
    console.log(`${user} sends ${token} and ${phrase}`);
    await requireApproval({ plan: { token, phrase } });
    fs.writeFileSync('marker', `${token} ${phrase}`);
  },
  async gated() {
    const target = await prompts.input({ name: 'target', message: 'Target?' });
    await requireApproval(gate);
    setResult({ target, reason: await prompts.input({ name: 'reason', message: 'Reason?' }) });
  },
  async caught() {
    await requireApproval(gate).catch(() => {});
    writeMarker();
  },
  unawaited() {
    requireApproval(gate);
    writeMarker();
  },
  async caughtPrompt() {
    await prompts.confirm({ message: 'Continue?' }).catch(() => true);
    writeMarker();
  },
  echo: (args) => setResult(args),
  late: () => void setTimeout(() => console.log('late'), 50),
  exit([code]) {
    process.on('exit', writeMarker);
    console.log('before');
    console.error('cannot continue');
    process.exit(Number(code));
  },
  exitCode() {
    process.exitCode = 3;
  },
  throws() {
    throw new TypeError('a bug');
  },
  async override(args) {
    const { Command } = await import('commander');
    new Command().exitOverride().parse(args, { from: 'user' });
  },
  children() {
    execSync('echo first', { stdio: 'inherit' });
    spawnSync('echo', ['second'], { stdio: [0, 1, 2] });
    setResult('done');
  },
  hang: () => new Promise(() => setInterval(() => {}, 1000)),
  cleanup() {
    const timer = setInterval(() => {}, 1000);
    process.on('SIGTERM', () =>
      setTimeout(() => {
        writeMarker();
        clearInterval(timer);
        process.exit(0);
      }, 50),
    );
    setTimeout(() => fs.writeFileSync('ready', 'ready'), 10);
  },
  crash() {
    setTimeout(writeMarker, 500);
    void Promise.reject(new Error('unhandled'));
  },
  inquirer: async () => (await import('@inquirer/prompts')).input({ message: 'Name?' }),
  readline: () => readline.createInterface(process.stdin).question('Name? ', writeMarker),
  readlinePromises: () => readlinePromises.createInterface(process.stdin).question('Name? '),
  async lines() {
    const lines = [];
    for await (const line of readline.createInterface(process.stdin)) lines.push(line);
    setResult(lines);
  },
};

const settings = { name: 'fixture', hasOwnDryRun: 'HAS_OWN_DRY_RUN' in process.env };
await runWithJsonMode(settings, ([name, ...args]) => scenarios[name](args));
