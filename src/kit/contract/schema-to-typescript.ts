/** Converts JSON Schema to TypeScript. Text from a schema becomes only literals and comments. */

import type { JsonSchema } from './load-json-schema.ts';

/** Returns the type name for a `$ref`, or undefined if it cannot be resolved. */
export type ReferenceResolver = (reference: string) => string | undefined;

const PRIMITIVE_TYPES: ReadonlyMap<unknown, string> = new Map([
  ['string', 'string'],
  ['number', 'number'],
  ['integer', 'number'],
  ['boolean', 'boolean'],
  ['null', 'null'],
]);

/** Returns the literal type of the JSON `value`. U+2028 and U+2029 end a line in TypeScript. */
export function formatLiteral(value: unknown): string {
  return JSON.stringify(value).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
}

/** Returns a one-line doc comment that `text` cannot terminate, or nothing if `text` is empty. */
export function formatComment(text: unknown): string {
  if (typeof text !== 'string' || !text) return '';
  return `/** ${text.replace(/[\s\p{Cc}]+/gu, ' ').replaceAll('*/', '*\\/')} */\n`;
}

export function formatProperty(name: string, isRequired: boolean, type: string): string {
  const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : formatLiteral(name);
  return `${key}${isRequired ? '' : '?'}: ${type};`;
}

export function formatObjectType(members: readonly string[]): string {
  return `{\n${members.join('\n').replace(/^/gm, '  ')}\n}`;
}

export function formatUnion(types: readonly string[]): string {
  return [...new Set(types)].join(' | ') || 'never';
}

function formatArrayType(itemType: string): string {
  return /^\w+$/.test(itemType) ? `${itemType}[]` : `Array<${itemType}>`;
}

function convertObject(schema: JsonSchema, resolve: ReferenceResolver): string {
  const { properties = {}, required = [], additionalProperties, patternProperties } = schema;
  const requiredNames = new Set(required);
  const members = Object.entries(properties).map(
    ([name, property]) =>
      formatComment(property.description) +
      formatProperty(name, requiredNames.has(name), convertSchema(property, resolve)),
  );
  if (members.length === 0 || additionalProperties || patternProperties) {
    // An index signature must also accept the type of every declared property.
    const hasUniformValues = members.length === 0 && !patternProperties;
    const valueSchema = hasUniformValues ? (additionalProperties ?? true) : true;
    members.push(`[key: string]: ${convertSchema(valueSchema, resolve)};`);
  }
  return formatObjectType(members);
}

function convertArray(schema: JsonSchema, resolve: ReferenceResolver): string {
  const { prefixItems, items = true, minItems = 0, maxItems } = schema;
  const arrayType = formatArrayType(convertSchema(items, resolve));
  if (!prefixItems) return arrayType;
  const elements = prefixItems.map((item, index) => {
    const type = convertSchema(item, resolve);
    return index < Number(minItems) ? type : `(${type})?`;
  });
  if (items && maxItems !== prefixItems.length) elements.push(`...${arrayType}`);
  return `[${elements.join(', ')}]`;
}

/** Converts the keywords of `schema` other than `$ref` and the combinators. */
function convertOwnKeywords(schema: JsonSchema, resolve: ReferenceResolver): string | undefined {
  if ('const' in schema) return formatLiteral(schema.const);
  if (schema.enum) return formatUnion(schema.enum.map(formatLiteral));
  if (!schema.type) return undefined;
  const types = [schema.type].flat().map((type) => {
    if (type === 'object') return convertObject(schema, resolve);
    if (type === 'array') return convertArray(schema, resolve);
    return PRIMITIVE_TYPES.get(type) ?? 'unknown';
  });
  return formatUnion(types);
}

/** Returns a type that includes every value that `schema` accepts. */
export function convertSchema(schema: JsonSchema | boolean, resolve: ReferenceResolver): string {
  if (typeof schema === 'boolean') return schema ? 'unknown' : 'never';
  const convertEach = (schemas: JsonSchema[]): string[] =>
    schemas.map((member) => convertSchema(member, resolve));
  const constraints = [
    convertOwnKeywords(schema, resolve),
    schema.$ref && resolve(schema.$ref),
    schema.anyOf && formatUnion(convertEach(schema.anyOf)),
    schema.oneOf && formatUnion(convertEach(schema.oneOf)),
    ...convertEach(schema.allOf ?? []),
  ].filter(Boolean);
  if (constraints.length <= 1) return constraints[0] ?? 'unknown';
  return constraints.map((type) => `(${type})`).join(' & ');
}
