// The kit entry that uses cached bytecode. Bundlers cannot analyze `loadChunk`, so package.json
// exports this file under `node-addons`, a condition that Node sets and bundlers do not.
import type * as Kit from 'bifocal/kit';
import { loadChunk } from './load-chunk.ts';

// The exports are listed explicitly, because `import` resolves names before evaluation.
export const {
  bytes,
  choice,
  command,
  compactJson,
  duration,
  Failure,
  filter,
  flag,
  formatJsonDocument,
  group,
  integer,
  invoke,
  isFailure,
  isRawJson,
  jsonText,
  program,
  quoteShellWord,
  resolvePath,
  RawJson,
  service,
  stream,
  string,
  text,
} = loadChunk('./kit-main.cjs') as typeof Kit;
