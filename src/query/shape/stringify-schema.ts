import { KINDS } from '../../engine/cursor/node-kind.ts';
import { escapeInvisible } from '../../engine/cursor/path.ts';
import { ARRAY, OBJECT } from '../../engine/kernels/tape.ts';
import { type FieldStats, getMemberName, isRequired } from './field-stats.ts';

type JsonSchema = Record<string, unknown>;

function buildJsonSchema(field: FieldStats): JsonSchema {
  const { countsByType, members, items, mapKeys } = field;
  const kinds = KINDS.filter((_, type) => countsByType[type] > 0);
  const required = members.filter((member) => isRequired(field, member)).map(getMemberName);
  const properties = members.map((member) => [getMemberName(member), buildJsonSchema(member)]);
  const itemSchema = items && buildJsonSchema(items);
  return {
    ...(kinds.length > 0 && { type: kinds.length === 1 ? kinds[0] : kinds }),
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
    ...(required.length > 0 && { required }),
    ...(mapKeys && countsByType[OBJECT] > 0 && { additionalProperties: itemSchema }),
    ...(itemSchema && countsByType[ARRAY] > 0 && { items: itemSchema }),
  };
}

/** Returns a JSON Schema that accepts every observed node and allows additional properties. */
export function stringifyJsonSchema(root: FieldStats, indent: number): string {
  const schema = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    ...buildJsonSchema(root),
  };
  return `${JSON.stringify(schema, null, indent)}\n`;
}

function formatProperty(parent: FieldStats, member: FieldStats, indent: string): string {
  const name = getMemberName(member);
  const propertyName = /^[A-Za-z_$][\w$]*$/.test(name)
    ? name
    : escapeInvisible(JSON.stringify(name));
  return `${indent}${propertyName}${isRequired(parent, member) ? '' : '?'}: ${formatFieldType(member, indent)};\n`;
}

function formatFieldType(field: FieldStats, indent: string): string {
  const { countsByType, members, items, mapKeys } = field;
  const itemType = items ? formatFieldType(items, indent) : 'unknown';
  const formatUnionMember = (type: number): string => {
    if (type < ARRAY) return KINDS[type];
    if (type === ARRAY)
      return /^\w+(?:\[\])*$/.test(itemType) ? `${itemType}[]` : `Array<${itemType}>`;
    if (members.length === 0) return `Record<string, ${mapKeys ? itemType : 'unknown'}>`;
    return `{\n${members.map((member) => formatProperty(field, member, `${indent}  `)).join('')}${indent}}`;
  };
  // In descending type order, so that `null` is last.
  const presentTypes = KINDS.map((_, index) => OBJECT - index).filter(
    (type) => countsByType[type] > 0,
  );
  return presentTypes.map(formatUnionMember).join(' | ') || 'unknown';
}

export function stringifyTypeScript(root: FieldStats): string {
  return `export type Root = ${formatFieldType(root, '')};\n`;
}
