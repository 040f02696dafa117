export type { Prompt } from '../interact/needs-input.ts';
export {
  type Answer,
  type ApprovalRequest,
  type Client,
  type ClientProgress,
  type ClientSettings,
  CommandError,
  type DryRunResult,
  type RunOptions,
} from './client-types.ts';
export { createClient } from './create-client.ts';
