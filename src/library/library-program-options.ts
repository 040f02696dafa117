import { compactJson } from 'bifocal/kit';
import { getMinPlannedBytes, type ProgramOptions } from '../query/program/program-options.ts';
import { parseJsonArgument } from '../query/program/program-variables.ts';
import type { Value } from '../value/value.ts';
import type { QueryOptions } from './query-results.ts';

function toValue(value: unknown): Value {
  return parseJsonArgument(compactJson(value ?? null), 'variables');
}

export function createProgramOptions(options: QueryOptions): ProgramOptions {
  const { variables = {}, args = [], env = {}, libraryPath = [] } = options;
  return {
    ...options,
    variables: new Map(Object.entries(variables).map(([name, value]) => [name, toValue(value)])),
    positionalValues: args.map(toValue),
    libraryPath,
    env,
    writeStderr: (text) => options.onStderr?.(text),
    minPlannedBytes: getMinPlannedBytes(process.env),
  };
}
