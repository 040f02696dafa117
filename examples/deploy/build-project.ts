import { existsSync, rmSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';

import { type Context, Failure } from 'bifocal/kit';
import { Project } from './project-store.ts';

export interface Build {
  version: string;
  branch: string;
  files: number;
  log: string[];
}

const MAX_LOG_LINES = 40;

/** Runs `npm run build`, reports each output line as progress, and returns the last lines. */
async function runBuildScript(branch: string, ctx: Context): Promise<string[]> {
  ctx.progress('npm run build');
  const log: string[] = [];
  const { status } = await ctx.spawn('npm run build', [], {
    shell: true,
    env: { ...ctx.env, DEPLOY_BRANCH: branch },
    onLine(fullLine) {
      const line = fullLine.slice(0, 200);
      if (!line.trim()) return;
      if (log.push(line) > MAX_LOG_LINES) log.shift();
      ctx.progress(line);
    },
  });
  if (status === 0) return log;
  throw new Failure({
    kind: 'failed',
    code: 'BUILD_FAILED',
    message: '`npm run build` failed.',
    facts: { report: log.join('\n') },
    details: { status },
  });
}

async function listFilesRecursively(directory: string): Promise<string[]> {
  const names = existsSync(directory) ? await fs.readdir(directory, { recursive: true }) : [];
  const stats = await Promise.all(names.map((name) => fs.stat(path.join(directory, name))));
  return names.filter((_, index) => stats[index]?.isFile());
}

export async function buildProject(branch: string, ctx: Context): Promise<Build> {
  if (!existsSync(ctx.resolve('package.json'))) {
    const message = `There is no package.json in ${ctx.cwd}.`;
    throw new Failure({ kind: 'not_found', code: 'NO_PACKAGE', message });
  }
  ctx.phase('build');
  const log = await runBuildScript(branch, ctx);

  ctx.phase('store');
  const dist = ctx.resolve('dist');
  const files = await listFilesRecursively(dist);
  if (files.length === 0) {
    throw new Failure({
      kind: 'failed',
      code: 'NO_OUTPUT',
      message: 'The build wrote no files to dist.',
    });
  }
  const project = new Project(ctx);
  const stagingDirectory = project.createStagingDirectory();
  ctx.onExit(() => rmSync(stagingDirectory, { recursive: true, force: true }));
  for (const [index, file] of files.entries()) {
    ctx.progress('Storing dist', index, files.length);
    await fs.cp(path.join(dist, file), path.join(stagingDirectory, file), { dereference: true });
  }
  return { version: project.addVersion(stagingDirectory), branch, files: files.length, log };
}
