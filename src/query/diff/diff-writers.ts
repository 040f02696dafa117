/** Writes all changes between two sources as text, in bounded memory. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatPath, type Path } from '../../engine/cursor/path.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { Printer } from '../../engine/printer/printer.ts';
import { Fault } from '../../errors.ts';
import { SourceMap } from '../../formats/shared/transcript/source-map.ts';
import type { Spool } from '../../io/spool.ts';
import type { Source } from '../../source/source.ts';
import { iterateKeys } from '../not-found.ts';
import { type CompareOptions, compareSources } from './compare-sources.ts';

const MAX_LISTED_PATH_COUNT = 20;

export interface PatchSummary {
  operationCount: number;
  /** The number of differences in tags and annotations, which JSON cannot represent. */
  omittedCount: number;
  /** The paths of the first of those differences. */
  omittedPaths: string[];
}

/** Appends text and compact JSON to a spool. */
class SpoolWriter {
  private readonly output = new OutputBuffer();
  private readonly printer = new Printer(this.output, { indent: 0 });

  constructor(private readonly spool: Spool) {}

  writeText(text: string): void {
    this.output.writeText(text);
    if (this.output.isFull) this.flush();
  }

  writeNode(node: Cursor): void {
    for (const chunk of this.printer.print(node)) this.spool.append(chunk);
  }

  flush(): void {
    this.spool.append(this.output.flush());
  }
}

function formatPointer(path: Path): string {
  return path.map((step) => `/${`${step}`.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

function createSelectorFault(path: string): Fault {
  return new Fault({
    kind: 'usage',
    code: 'conflicting_options',
    message: (formatOption) =>
      `A patch requires a ${formatOption('path')} that names one node, but ${path} is a selector.`,
  });
}

/**
 * An edit of text that YAML aliases share shows at each of their paths, where the patch has the same
 * operation again. Inserting an item or removing a child is not idempotent, unlike a replacement.
 */
function requiresReplacement({ reader, format }: Source, before: Cursor, after: Cursor): boolean {
  const { positions } = reader;
  if (format.name !== 'yaml' || !(positions instanceof SourceMap)) return false;
  const hasSharedText = (): boolean => {
    const { isShared, isAlias } = positions.getSpan(before.nodeStartOffset);
    return isShared || isAlias;
  };
  if (before.type === ARRAY) return hasSharedText();
  const remainingKeys = new Set(iterateKeys(after, after.length));
  let removesSharedMember = false;
  // The iteration moves `before` to each member.
  for (const key of iterateKeys(before, before.length))
    removesSharedMember ||= !remainingKeys.has(key) && hasSharedText();
  return removesSharedMember;
}

/** Writes the RFC 6902 patch that transforms `a` into `b`, one operation per line. */
export async function writePatch(
  a: Source,
  b: Source,
  options: CompareOptions,
  spool: Spool,
): Promise<PatchSummary> {
  const writer = new SpoolWriter(spool);
  const summary: PatchSummary = { operationCount: 0, omittedCount: 0, omittedPaths: [] };
  await compareSources(a, b, options, ({ differ, isSingle, path }) => {
    if (!isSingle) throw createSelectorFault(path);
    differ.isAtomic = (before, after) => requiresReplacement(a, before, after);
    return (op, isAnnotationOnly) => {
      const losesAnnotation =
        isAnnotationOnly ||
        (op === 'replace' && differ.annotations?.areEqual(differ.a, differ.b) === false);
      if (losesAnnotation && summary.omittedCount++ < MAX_LISTED_PATH_COUNT)
        summary.omittedPaths.push(formatPath(differ.b.getPath()));
      if (isAnnotationOnly) return;
      const pointer = JSON.stringify(formatPointer(differ.getPatchPath(op)));
      const separator = summary.operationCount++ === 0 ? '[' : ',';
      writer.writeText(`${separator}\n  {"op":"${op}","path":${pointer}`);
      if (op !== 'remove') {
        writer.writeText(',"value":');
        writer.writeNode(differ.b);
      }
      writer.writeText('}');
    };
  });
  writer.writeText(summary.operationCount === 0 ? '[]\n' : '\n]\n');
  writer.flush();
  return summary;
}

/**
 * Writes a hunk for each change, with its path as the heading and each value as a line of JSON.
 * Writes no file header.
 */
export async function writeValueHunks(
  a: Source,
  b: Source,
  options: CompareOptions,
  spool: Spool,
): Promise<void> {
  const writer = new SpoolWriter(spool);
  const formatRange = ({ reader }: Source, node: Cursor | undefined): string =>
    node ? `${reader.positions.getPosition(node.nodeStartOffset).line},1` : '0,0';
  const writeLine = (sign: string, { reader }: Source, node: Cursor, annotation?: string): void => {
    const tag = reader.positions.getTag?.(node.nodeStartOffset);
    writer.writeText(tag ? `${sign}${tag} ` : sign);
    writer.writeNode(node);
    writer.writeText(annotation === undefined ? '\n' : ` (${annotation.replace(/\n/g, '\\n')})\n`);
  };
  await compareSources(a, b, options, ({ differ }) => (op) => {
    const before = op === 'add' ? undefined : differ.a;
    const after = op === 'remove' ? undefined : differ.b;
    const annotations = before && after && differ.annotations?.describeDifference(before, after);
    const path = formatPath((after ?? differ.a).getPath());
    writer.writeText(`@@ -${formatRange(a, before)} +${formatRange(b, after)} @@ ${path}\n`);
    if (before) writeLine('-', a, before, annotations?.[0]);
    if (after) writeLine('+', b, after, annotations?.[1]);
  });
  writer.flush();
}
