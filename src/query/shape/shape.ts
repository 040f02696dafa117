import type { ResultMetadata, Source } from '../../source/source.ts';
import type { PageInfo, PageOptions } from '../page.ts';
import { resolveNodes, type Target } from '../resolve-target.ts';
import { runQuery } from '../run-query.ts';
import { inferSchema } from './infer-schema.ts';
import { listFields, type ShapeField } from './list-fields.ts';
import { stringifyJsonSchema, stringifyTypeScript } from './stringify-schema.ts';

export interface ShapeOptions extends Target, PageOptions {
  /** The number of levels below the target to inspect. The default and maximum is 100. */
  depth?: number | undefined;
}

export interface ShapeResult extends ResultMetadata, PageInfo {
  path: string;
  fields: ShapeField[];
}

export interface ShapeTextOptions extends Target, Pick<ShapeOptions, 'depth'> {
  to: 'json-schema' | 'typescript';
  /** Spaces per indentation level of a JSON Schema. Defaults to 2. */
  indent?: number | undefined;
}

/** Lists the fields of the target node or of a selector's matches, without sampling. */
export function inferShape(source: Source, options: ShapeOptions = {}): Promise<ShapeResult> {
  return runQuery(source, async () => {
    const selection = await resolveNodes(source, options);
    const { root } = await inferSchema(source, selection.plan, options.depth);
    return { ...source.metadata, path: selection.path, ...listFields(selection, root, options) };
  });
}

/**
 * Returns the shape as a JSON Schema or a TypeScript type. For a selector, it describes one match.
 */
export async function generateShapeText(
  source: Source,
  options: ShapeTextOptions,
): Promise<string> {
  const { root } = await runQuery(source, async () => {
    const { plan } = await resolveNodes(source, options);
    return inferSchema(source, plan, options.depth);
  });
  return options.to === 'typescript'
    ? stringifyTypeScript(root)
    : stringifyJsonSchema(root, options.indent ?? 2);
}
