export {
  type AdapterSettings,
  requireApproval,
  runWithJsonMode,
  setResult,
} from './run-with-json-mode.ts';
