import { toCliError } from '../../src/commands/shared/cli-failure.ts';
import { type GetOptions, printTarget } from '../../src/query/get.ts';
import { openSource } from '../../src/source/open.ts';
import type { Source } from '../../src/source/source.ts';
import { onTestFinished } from './test-cleanup.ts';

/**
 * Opens `text` as a source that is closed when the test ends. The extension of `name` selects the
 * format.
 */
export async function openTextSource(text: string, name = 'input.json'): Promise<Source> {
  const source = await openSource({ name, chunks: [Buffer.from(text)] });
  onTestFinished(() => source.close());
  return source;
}

export async function getOutputText(source: Source, options: GetOptions): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of printTarget(source, options)) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks).toString().trimEnd();
}

/** Returns the rejection of `promise`, with its `facts` flattened. Throws if `promise` resolves. */
export async function captureRejection(promise: Promise<unknown>): Promise<any> {
  const error = await promise.then(
    (result) =>
      Promise.reject(
        new Error(`Expected a rejection, but the promise resolved to ${JSON.stringify(result)}`),
      ),
    toCliError,
  );
  return { ...error, message: error.message, ...error.facts };
}
