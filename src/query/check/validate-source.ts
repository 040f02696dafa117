import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatPath } from '../../engine/cursor/path.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { Fault } from '../../errors.ts';
import type { InMemoryReader } from '../../formats/shared/in-memory-reader.ts';
import type { Source } from '../../source/source.ts';
import { Page } from '../page.ts';
import { resolveNodes } from '../resolve-target.ts';
import { forEachMatch } from '../selection.ts';
import { Evaluation, type SchemaNode } from './json-schema/schema-evaluation.ts';
import type { CompiledSchema } from './load-schema.ts';
import type { ValidateOptions, ValidationResult, Violation } from './validation-types.ts';

function validateNode(
  source: Source,
  node: Cursor,
  schema: SchemaNode,
  evaluation: Evaluation,
): void {
  const { depth } = node;
  try {
    evaluation.validateRoot(schema, node);
  } catch (error) {
    if (!(error instanceof RangeError && /call stack/.test(error.message))) throw error;
    node.gotoDepth(depth);
    const path = formatPath(node.getPath());
    throw new Fault({
      kind: 'too_large',
      code: 'too_deep',
      message: `${source.file}: Validating ${path} exceeds the stack limit.`,
      hint: 'The value is nested too deeply, a $ref is circular, or a pattern repeats a group on a long string.',
      facts: { ...source.metadata, path },
    });
  }
}

/** Returns the selector to validate when `path` is not given, and the schema for its matches. */
function getDefaultScope(
  source: Source,
  schema: CompiledSchema,
): [path: string, schema: SchemaNode] {
  const root = source.createCursor();
  // Between the matches of a selector, the query yields to the event loop.
  if (root.type === ARRAY && schema.itemSchema) return ['.[]', schema.itemSchema];
  const isRecordSequence =
    root.tree.isSequence || (source.reader as Partial<InMemoryReader>).transcript?.isStream;
  return [isRecordSequence && !schema.isForArrays ? '.[]' : '.', schema.root];
}

/**
 * `otherPageContent` is the rest of the file's result, which counts toward the page's byte limit.
 */
export async function validateSource(
  source: Source,
  schema: CompiledSchema,
  options: ValidateOptions,
  otherPageContent?: unknown,
): Promise<ValidationResult> {
  const [path, valueSchema] =
    options.path === undefined ? getDefaultScope(source, schema) : [options.path, schema.root];
  const page = new Page<Violation>({ limit: options.limit }, otherPageContent);
  const { positions, tree } = source.reader;
  let totalViolations = 0;
  let cursor: Cursor;
  const evaluation = new Evaluation({
    onViolation({ keyword, schemaPath }, message) {
      totalViolations++;
      if (page.isFull) return;
      const position = positions.getPosition(cursor.nodeStartOffset);
      page.add({ path: formatPath(cursor.getPath()), ...position, message, keyword, schemaPath });
    },
    onProgress: () => source.context.reportProgress('Validating', cursor.start, tree.index.size),
  });
  await forEachMatch(source, await resolveNodes(source, { path }), (node) => {
    cursor = node;
    validateNode(source, node, valueSchema, evaluation);
  });
  return {
    violations: page.items.sort((left, right) => left.line - right.line || left.col - right.col),
    totalViolations,
  };
}
