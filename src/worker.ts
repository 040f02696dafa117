import { serveJobs } from './parallel/serve-jobs.ts';
import { convertJobs } from './query/convert/convert-jobs.ts';

serveJobs({
  'index-json': async () => (await import('./source/parallel-index.ts')).indexJsonJob,
  'index-rows': async () => (await import('./source/parallel-index.ts')).indexRowsJob,
  find: async () => (await import('./query/find/search-span.ts')).findJob,
  'duplicate-keys': async () =>
    (await import('./query/check/find-duplicate-keys.ts')).duplicateKeysJob,
  count: async () => (await import('./query/select/count-matches.ts')).countJob,
  print: async () => (await import('./query/select/print-matches.ts')).printJob,
  groups: async () => (await import('./query/count/match-counter.ts')).groupsJob,
  'row-groups': async () => (await import('./query/count/match-counter.ts')).rowGroupsJob,
  'plan-step': async () => (await import('./query/plan/step-job.ts')).stepJob,
  'edit-records': async () => (await import('./edit/program/record-job.ts')).recordEditJob,
  shape: async () => (await import('./query/shape/infer-schema.ts')).shapeJob,
  ...convertJobs,
});
