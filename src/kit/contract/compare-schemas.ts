import type { JsonSchema } from './load-json-schema.ts';

/**
 * One alternative of a schema. It has a single `type`, or accepts any value if `type` is undefined.
 */
type SchemaVariant = JsonSchema & { type?: string };

function getJsonType(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

export function resolvePointer(root: JsonSchema, pointer: string): JsonSchema {
  const keys = pointer.split('/').slice(1);
  return keys.reduce((schema, key) => (schema[key] ?? {}) as JsonSchema, root);
}

function mergeVariants(left: SchemaVariant, right: SchemaVariant): SchemaVariant {
  const required = [...(left.required ?? []), ...(right.required ?? [])];
  return { ...left, ...right, properties: { ...left.properties, ...right.properties }, required };
}

function listVariants(
  schema: JsonSchema,
  root: JsonSchema,
  ancestors: JsonSchema[] = [],
): SchemaVariant[] {
  if (ancestors.includes(schema)) return [];
  const expandSchema = (part: JsonSchema): SchemaVariant[] =>
    listVariants(part, root, [...ancestors, schema]);
  if (schema.$ref) return expandSchema(resolvePointer(root, schema.$ref));
  const union = schema.anyOf ?? schema.oneOf;
  if (union) return union.flatMap(expandSchema);
  if (schema.allOf) {
    const combineVariants = (
      combined: SchemaVariant[],
      variants: SchemaVariant[],
    ): SchemaVariant[] =>
      combined.flatMap((left) => variants.map((right) => mergeVariants(left, right)));
    return schema.allOf.map(expandSchema).reduce(combineVariants, [{}]);
  }
  const values = schema.const === undefined ? schema.enum : [schema.const];
  const types = schema.type ? [schema.type].flat() : [...new Set(values?.map(getJsonType))];
  if (types.length === 0) return [{ ...schema, type: undefined }];
  return types.map((type) => ({ ...schema, type, enum: values }));
}

function isTypeCompatible(newVariant: SchemaVariant, oldVariant: SchemaVariant): boolean {
  return (
    oldVariant.type === newVariant.type ||
    (oldVariant.type === 'number' && newVariant.type === 'integer')
  );
}

function formatTypeNames(variants: SchemaVariant[]): string {
  return [...new Set(variants.map(({ type }) => type ?? 'anything'))].join(' or ');
}

class SchemaComparison {
  /** The schema pairs currently being compared. Terminates the comparison of recursive schemas. */
  private readonly activePairs: [JsonSchema, JsonSchema][] = [];

  constructor(
    private readonly roots: { before: JsonSchema; after: JsonSchema },
    private readonly documentName: string,
  ) {}

  compareSchemas(before: JsonSchema, after: JsonSchema, path: string): string[] {
    if (this.activePairs.some(([left, right]) => left === before && right === after)) return [];
    const oldVariants = listVariants(before, this.roots.before);
    const newVariants = listVariants(after, this.roots.after);
    if (oldVariants.some(({ type }) => type === undefined)) return [];
    if (
      !newVariants.every((newVariant) =>
        oldVariants.some((oldVariant) => isTypeCompatible(newVariant, oldVariant)),
      )
    ) {
      return [
        this.formatChange(
          path,
          `changed type from ${formatTypeNames(oldVariants)} to ${formatTypeNames(newVariants)}`,
        ),
      ];
    }
    this.activePairs.push([before, after]);
    // Each old union variant is matched with the new variant that has the fewest breaking changes.
    const breaks = oldVariants.flatMap((oldVariant) => {
      const changesByVariant = newVariants
        .filter((newVariant) => isTypeCompatible(newVariant, oldVariant))
        .map((newVariant) => this.compareVariants(oldVariant, newVariant, path));
      return changesByVariant.sort((left, right) => left.length - right.length)[0] ?? [];
    });
    this.activePairs.pop();
    return [...new Set(breaks)];
  }

  private compareVariants(
    oldVariant: SchemaVariant,
    newVariant: SchemaVariant,
    path: string,
  ): string[] {
    const removedValues =
      oldVariant.enum?.filter((value) => newVariant.enum && !newVariant.enum.includes(value)) ?? [];
    const breaks = removedValues.map((value) =>
      this.formatChange(path, `no longer has the value ${JSON.stringify(value)}`),
    );
    for (const [key, before] of Object.entries(oldVariant.properties ?? {})) {
      const [after, propertyPath] = [newVariant.properties?.[key], `${path}.${key}`];
      if (!after) breaks.push(this.formatChange(propertyPath, 'was removed or renamed'));
      else if (oldVariant.required?.includes(key) && !newVariant.required?.includes(key)) {
        breaks.push(this.formatChange(propertyPath, 'may now be absent'));
      }
      if (after) breaks.push(...this.compareSchemas(before, after, propertyPath));
    }
    for (const keyword of ['items', 'additionalProperties'] as const) {
      const [before, after] = [oldVariant[keyword], newVariant[keyword]];
      if (typeof before !== 'object') continue;
      breaks.push(
        ...this.compareSchemas(before, typeof after === 'object' ? after : {}, `${path}[]`),
      );
    }
    for (const [index, before] of (oldVariant.prefixItems ?? []).entries()) {
      breaks.push(
        ...this.compareSchemas(before, newVariant.prefixItems?.[index] ?? {}, `${path}[${index}]`),
      );
    }
    return breaks;
  }

  private formatChange(path: string, change: string): string {
    return `In ${this.documentName}, ${path.startsWith('.') ? path : `.${path}`} ${change}.`;
  }
}

/**
 * Returns a message for each change from `before` to `after` that can break a consumer of
 * `documentName`.
 */
export function findSchemaBreaks(
  before: JsonSchema,
  after: JsonSchema,
  documentName: string,
): string[] {
  return new SchemaComparison({ before, after }, documentName).compareSchemas(before, after, '');
}

/**
 * Whether `root` defines a field at the dotted `path`. Arrays on the path are traversed implicitly.
 */
export function hasField(root: JsonSchema, path: string): boolean {
  const getPropertySchemas = (schemas: JsonSchema[], key: string): JsonSchema[] =>
    schemas
      .flatMap((schema) => listVariants(schema, root))
      .flatMap((variant) => (variant.items ? listVariants(variant.items, root) : [variant]))
      .map((variant) => variant.properties?.[key])
      .filter((field) => field !== undefined);
  return path.split('.').reduce(getPropertySchemas, [root]).length > 0;
}
