/**
 * Builds dist/ (the bundle, third-party licenses and type declarations) and the example programs.
 */
import { writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'rolldown';
import bundles from '../rolldown.config.ts';
import { buildKernels } from './build-kernels.ts';
import { buildWatchdog } from './build-watchdog.ts';
import { collectLicenses } from './third-party-licenses.ts';
import { writeTypes } from './types.ts';

buildKernels();
await buildWatchdog();
const modules: string[] = [];
for (const bundle of bundles as BuildOptions[]) {
  const { output } = await build(bundle);
  if (bundle.output?.dir !== 'dist') continue;
  modules.push(...output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : [])));
}
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', collectLicenses(modules));
writeTypes();
