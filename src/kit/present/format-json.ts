import { isRawJson } from '../raw-json.ts';

/**
 * Applies the `toJSON` method of `value` as `JSON.stringify` does, except on `RawJson`. Converts a
 * `Set`, `Map` or `Error`, which `JSON.stringify` would print as `{}`.
 */
export function applyToJson(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || isRawJson(value)) return value;
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === 'function') return toJSON.call(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Map)
    return [...value.keys()].every((key) => typeof key === 'string')
      ? Object.fromEntries(value)
      : [...value];
  if (!(value instanceof Error)) return value;
  // Other properties are omitted, because libraries attach requests and credentials to errors.
  const { name, message, code } = value as NodeJS.ErrnoException;
  return { name, message, code };
}

export function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !isRawJson(value);
}

export function getJsonMembers(object: object): [string, unknown][] {
  return Object.entries(object).filter(
    ([, value]) => value !== undefined && typeof value !== 'function',
  );
}

export function compactJson(data: unknown): string {
  const value = typeof data === 'object' ? applyToJson(data) : data;
  if (typeof value === 'bigint') return String(value);
  if (isRawJson(value)) return value.text;
  if (!isContainer(value)) return JSON.stringify(value) ?? 'null';
  if (Array.isArray(value)) return `[${Array.from(value, compactJson).join(',')}]`;
  const members = getJsonMembers(value).map(
    ([key, member]) => `${JSON.stringify(key)}:${compactJson(member)}`,
  );
  return `{${members.join(',')}}`;
}

/**
 * Serializes `data` with indented objects. An array that contains containers has one item per line.
 */
export function formatIndentedJson(data: unknown, indent = ''): string {
  const value = applyToJson(data);
  if (!isContainer(value)) return compactJson(value);
  const childIndent = `${indent}  `;
  if (Array.isArray(value)) {
    if (!value.some(isContainer)) return compactJson(value);
    return `[\n${Array.from(value, (item) => childIndent + compactJson(item)).join(',\n')}\n${indent}]`;
  }
  const members = getJsonMembers(value).map(
    ([key, member]) =>
      `${childIndent}${JSON.stringify(key)}: ${formatIndentedJson(member, childIndent)}`,
  );
  return members.length ? `{\n${members.join(',\n')}\n${indent}}` : '{}';
}

export function formatJsonDocument(value: unknown, isCompact: boolean | undefined): string {
  return `${isCompact ? compactJson(value) : formatIndentedJson(value)}\n`;
}

function omitField(data: unknown, [key, ...remainingKeys]: readonly string[]): unknown {
  const value = applyToJson(data);
  if (!isContainer(value) || key === undefined) return value;
  if (Array.isArray(value)) return value.map((item) => omitField(item, [key, ...remainingKeys]));
  const member = (value as Record<string, unknown>)[key];
  return { ...value, [key]: remainingKeys.length ? omitField(member, remainingKeys) : undefined };
}

/**
 * Returns `data` without the fields at the dotted `paths`. Arrays on a path are traversed
 * implicitly.
 */
export function omitFields(data: unknown, paths: readonly string[]): unknown {
  return paths.reduce((rest, path) => omitField(rest, path.split('.')), data);
}
