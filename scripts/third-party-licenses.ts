import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_DIRECTORY = /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;
/** Matches the region comments with which a prebundled library marks its inlined dependencies. */
const INLINED_PACKAGE = /^\/\/#region .*node_modules\/((?:@[^/\s]+\/)?[^/\s]+)/gm;

function findPackageDirectories(module: string): string[] {
  const [directory] = PACKAGE_DIRECTORY.exec(module) ?? [];
  if (!directory) return [];
  const inlined = [...readFileSync(module, 'utf8').matchAll(INLINED_PACKAGE)];
  return [directory, ...inlined.map(([, name]) => join(process.cwd(), 'node_modules', name))];
}

function readLicenseNotice(directory: string): [name: string, notice: string] {
  const { name, license, author } = JSON.parse(
    readFileSync(join(directory, 'package.json'), 'utf8'),
  );
  const texts = readdirSync(directory)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(directory, file), 'utf8').trim());
  if (texts.length === 0 && !license)
    throw new Error(`Bundled package ${name} has no license file or "license" field.`);
  const fallbackText = `By ${author?.name ?? author}. Its package has no license file: see https://spdx.org/licenses/${license}.html`;
  return [name, `${name} (${license})\n\n${texts.join('\n\n') || fallbackText}\n`];
}

/** Returns the license notices of all packages that contain one of `modules`. */
export function collectLicenses(modules: readonly string[]): string {
  const notices = new Map(
    [...new Set(modules.flatMap(findPackageDirectories))].map(readLicenseNotice),
  );
  const sorted = [...notices.keys()].sort().map((name) => notices.get(name));
  return ['This directory contains code from the following packages.\n', ...sorted].join(
    `\n${'-'.repeat(80)}\n`,
  );
}
