/** Writes seeded random values with bifocal, and reads them back with the consuming program. */

import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect } from 'vitest';
import { Fault } from '../../../src/errors.ts';
import { applyEdit, openText, parseText } from '../../edit/in-memory-edit.ts';
import { createSandbox } from '../../support/sandbox.ts';

// biome-ignore format: one list of tokens
const TOKENS = [
  'a', 'n', 'word', 'On', 'E_X', '7', ' ', ' ', '\t', '\n', '\r', '"', "'", '`', '\\', '\\n', '#',
  ' #', ';', ' ;', '=', ':', '$', '$HOME', '${', '}', '[', ']', '(', '!', '&', '~', '*', 'é', '😀',
];
const SAMPLE_COUNT = Number(process.env.RUNS ?? 120);

export type Values = Record<string, string>;

export interface Consumer {
  /** The program that `readValues` needs. */
  program: string;
  file: string;
  /** The section that contains the values, if the format has sections. */
  section?: string;
  /** The text after the key of an entry that an edit replaces. */
  assignments: string[];
  /** The fraction of the random values that the format must be able to represent. */
  minWrittenFraction: number;
  /** `runCommand` starts a program in the directory of `file`, and returns its standard output. */
  readValues(runCommand: (command: string, ...args: string[]) => string, keys: string[]): Values;
}

export function isInstalled(program: string): boolean {
  return spawnSync('sh', ['-c', 'command -v "$0"', program]).status === 0;
}

/** Returns the entry's lines after `key` is set to `text`, or undefined if the edit is rejected. */
async function writeEntry(
  { file, section }: Consumer,
  key: string,
  assignment: string | undefined,
  text: string,
): Promise<string | undefined> {
  const header = section ? `[${section}]\n` : '';
  const source = await openText(file, assignment ? `${header}${key}${assignment}\n` : header);
  const path = `${section ? `.${JSON.stringify(section)}` : ''}.${key}`;
  try {
    return (await applyEdit(source, { path, string: text, create: true })).slice(header.length);
  } catch (error) {
    if (error instanceof Fault && ['refused', 'unwritable'].includes(error.code)) return undefined;
    throw error;
  }
}

/** All values go into one file, so that the consuming program starts once. */
export async function verifyRoundTrip(consumer: Consumer): Promise<void> {
  const { file, section, assignments } = consumer;
  const textArbitrary = fc.string({ unit: fc.constantFrom(...TOKENS), maxLength: 5 });
  const texts = fc.sample(textArbitrary, { seed: 1, numRuns: SAMPLE_COUNT });
  const expected: Values = {};
  let content = section ? `[${section}]\n` : '';
  for (const [index, text] of texts.entries()) {
    const key = `key${index}`;
    const lines = await writeEntry(
      consumer,
      key,
      assignments[index % (assignments.length + 1)],
      text,
    );
    if (lines === undefined) continue;
    content += lines;
    expected[key] = text;
  }
  const keys = Object.keys(expected);
  expect(keys.length / SAMPLE_COUNT).toBeGreaterThanOrEqual(consumer.minWrittenFraction);
  const { cwd, env } = createSandbox({ [file]: content });
  const runCommand = (command: string, ...args: string[]): string => {
    const result = spawnSync(command, args, { cwd, env, encoding: 'utf8' });
    expect(result.status, result.stderr).toBe(0);
    return result.stdout;
  };
  expect(consumer.readValues(runCommand, keys)).toEqual(expected);
  const tree = await parseText(file, content);
  expect(section ? tree[section] : tree).toEqual(expected);
}

/** Collects the key and the value that each match of `pattern` captures. */
export function matchValues(output: string, pattern: RegExp): Values {
  return Object.fromEntries([...output.matchAll(pattern)].map(([, key, text]) => [key, text]));
}
