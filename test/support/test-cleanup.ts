import { AsyncLocalStorage } from 'node:async_hooks';
import { aroundEach, onTestFinished as onCurrentTestFinished, type TestContext } from 'vitest';

const contextStorage = new AsyncLocalStorage<TestContext>();

/** Must be called at the top level of a file whose concurrent tests use `onTestFinished`. */
export function trackTestContext(): void {
  aroundEach((runTest, context) => contextStorage.run(context, runTest));
}

/**
 * Registers `cleanUp` with the calling test. Vitest's global hook uses the most recently started
 * test, which is not necessarily the caller if tests run concurrently.
 */
export function onTestFinished(cleanUp: () => void | Promise<void>): void {
  (contextStorage.getStore()?.onTestFinished ?? onCurrentTestFinished)(cleanUp);
}
