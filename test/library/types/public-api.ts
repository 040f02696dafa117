/** Compiled against the built declarations. An unused `@ts-expect-error` is a compile error. */
import { check, edit, Fault, isFailure, open, registerFormat, TranscriptBuilder } from 'bifocal';

declare module 'bifocal' {
  interface CustomFormats {
    declared: true;
  }
  interface CustomErrorCodes {
    declared_code: true;
  }
}

export async function useFormatNames(): Promise<void> {
  const kind = registerFormat({
    name: 'returned',
    read(source) {
      const builder = new TranscriptBuilder(source);
      return builder.finish(builder.string(source, 0, source.length));
    },
  });
  await open('a', { kind });
  await open('a', { kind: 'declared' });
  await open('a', { kind: 'yaml', headerRow: 0, lazy: true });
  // @ts-expect-error: the format name is misspelled
  await open('a', { kind: 'jsno' });
  // @ts-expect-error: the format name is misspelled
  await check(['a'], { kind: 'jsno' });
}

export async function useEdits(): Promise<string> {
  await edit('a', { patch: [{ op: 'move', from: '/a', path: '/b' }] });
  // @ts-expect-error: the patch operation is unknown
  await edit('a', { patch: [{ nonsense: 1 }] });
  // @ts-expect-error: `value` and `delete` are mutually exclusive
  await edit('a', { path: '.a', value: 1, delete: true });
  // @ts-expect-error: only a dry run has a diff
  (await edit('a', { path: '.a', value: 1 })).diff;
  return (await edit('a', { path: '.a', delete: true }, { dryRun: true })).diff;
}

export async function useCounts(): Promise<number> {
  const document = await open('a');
  // @ts-expect-error: there are no groups without `by`
  (await document.count('.a')).groups;
  return (await document.count({ by: '.a' })).groups[0].count;
}

export function useErrorCodes(error: unknown): unknown[] {
  return [
    new Fault({ code: 'unexpected', message: '', offset: 0 }),
    new Fault({ code: 'declared_code', message: '', offset: 0 }),
    // @ts-expect-error: the code is unknown
    new Fault({ code: 'unexpceted', message: '', offset: 0 }),
    isFailure(error) && error.code === 'bad_path',
    // @ts-expect-error: the code is unknown
    isFailure(error) && error.code === 'bad_paht',
  ];
}
