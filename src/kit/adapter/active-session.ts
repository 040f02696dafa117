/** Connects the prompts to `runWithJsonMode` without importing the rest of the kit. */

import type { ApprovalGate } from '../define/prompt-definitions.ts';
import type { AdaptedPrompt } from './adapted-prompt.ts';

export interface PromptIdentity {
  name?: string;
  message: string;
}

/** The run of an adapted program. Its promises never settle if they end the run. */
export interface AdapterSession {
  /** Returns the supplied answer, or in person mode the value of `showPrompt`. */
  answerPrompt<Value>(
    identity: PromptIdentity,
    prompt: AdaptedPrompt<Value>,
    showPrompt: () => Promise<Value>,
  ): Promise<Value>;
  approve(gate: ApprovalGate): Promise<void>;
  setResult(result: unknown): void;
}

let activeSession: AdapterSession | undefined;

export function getActiveSession(): AdapterSession | undefined {
  return activeSession;
}

export function setActiveSession(session: AdapterSession): void {
  activeSession = session;
}
