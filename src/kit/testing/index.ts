export type { ContractSettings } from './check-contract.ts';
export { type RunResult, type RunSettings, type Tester, testProgram } from './tester.ts';
