import { openSource } from '../../source/open.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import type { Source } from '../../source/source.ts';

/** How to parse a version of the merged file. */
export interface ContentOptions {
  /** The file's real name, which determines its format and dialect. */
  name: string;
  readOptions: SourceOptions;
}

/** Parses `content`, and returns the result of `read`. Throws a `Fault` if it does not parse. */
export async function withParsedContent<Result>(
  content: string | Buffer,
  { name, readOptions }: ContentOptions,
  read: (source: Source) => Result | Promise<Result>,
): Promise<Result> {
  const chunks = [typeof content === 'string' ? Buffer.from(content) : content];
  const source = await openSource({ name, chunks }, readOptions);
  try {
    return await read(source);
  } finally {
    source.close();
  }
}
