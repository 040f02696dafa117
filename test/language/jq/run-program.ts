import { NATIVES } from '../../../src/language/builtins/from-json.ts';
import {
  type CompileOptions,
  compileProgram,
  type Runtime,
} from '../../../src/language/compile-program.ts';
import { toJsonText } from '../../../src/language/runtime/coercion.ts';
import { keepScalarReferences, readNodeValue } from '../../../src/value/node-reference.ts';
import type { Value } from '../../../src/value/value.ts';
import { parseJsonTree } from '../../../src/value/value-json.ts';

export const REPRESENTATIONS = ['decoded', 'references', 'scalar references'] as const;
export type Representation = (typeof REPRESENTATIONS)[number];

export function parseInput(json: string, representation: Representation = 'decoded'): Value {
  // The scanner reads non-finite numbers as strings.
  if (representation === 'decoded' || /\b(?:nan|NaN|Infinity)\b/.test(json)) {
    return NATIVES['fromjson/0'].call.call({}, json.replace(/^\ufeff/, '')) as Value;
  }
  const tree = parseJsonTree(json);
  if (representation === 'scalar references') keepScalarReferences(tree);
  return readNodeValue(tree.createCursor());
}

/** Appends the JSON of each output to `outputs`, which therefore survive an error. */
export async function runProgram(
  text: string,
  input: Value = null,
  options: CompileOptions & { runtime?: Runtime; outputs?: string[] } = {},
): Promise<string[]> {
  const { outputs = [] } = options;
  const program = await compileProgram(text, options);
  program.run(input, (output) => outputs.push(toJsonText(output)), options.runtime);
  return outputs;
}
