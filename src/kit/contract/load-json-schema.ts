import { toJsonSchema } from '@valibot/to-json-schema';
import type { GenericSchema } from 'valibot';
import { loadSchema, type SchemaSource } from '../define/handler-result.ts';

/** The JSON Schema keywords that the kit reads. */
export interface JsonSchema {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  prefixItems?: JsonSchema[];
  enum?: unknown[];
  const?: unknown;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  $ref?: string;
  [keyword: string]: unknown;
}

const JSON_SCHEMA_DRAFT = 'draft-2020-12';

/** Removes `additionalProperties: false` everywhere, because a later release may add fields. */
function allowAdditionalProperties(schema: object): JsonSchema {
  const text = JSON.stringify(schema, (key, value) =>
    key === 'additionalProperties' && value === false ? undefined : value,
  );
  const { $schema: _, ...rest } = JSON.parse(text) as JsonSchema;
  return rest;
}

/**
 * Converts `source` to JSON Schema draft 2020-12. Returns `{}`, which accepts any value, if its
 * library cannot be converted.
 */
export async function loadJsonSchema(source: SchemaSource): Promise<JsonSchema> {
  const schema = await loadSchema(source);
  const { jsonSchema, vendor } = schema['~standard'];
  if (jsonSchema)
    return allowAdditionalProperties(jsonSchema.output({ target: JSON_SCHEMA_DRAFT }));
  if (vendor !== 'valibot') return {};
  return allowAdditionalProperties(
    toJsonSchema(schema as GenericSchema, {
      target: JSON_SCHEMA_DRAFT,
      typeMode: 'output',
      errorMode: 'ignore',
    }),
  );
}
