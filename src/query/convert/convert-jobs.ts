import { OUTPUT_FORMATS } from '../../formats/format.ts';
import { getWriterDefinition } from '../../formats/registry.ts';
import type { JobRegistry } from '../../parallel/serve-jobs.ts';

/** Lazy loaders of the conversion jobs, for a worker thread. */
export const convertJobs: JobRegistry = {
  copy: async () => (await import('./copy-lines.ts')).copyJob,
  'collect-fields': async () => (await import('./collect-fields.ts')).collectFieldsJob,
  'widest-row': async () => (await import('./widest-row.ts')).widestRowJob,
  ...Object.fromEntries(
    OUTPUT_FORMATS.filter((target) => target !== 'json' && target !== 'jsonl').map((target) => [
      `write-${target}`,
      async () =>
        (await import('./write-document.ts')).createWriteJob(
          target,
          await getWriterDefinition(target).load(),
        ),
    ]),
  ),
};
