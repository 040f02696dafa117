import { FIELD_PATH_BYTES, MAX_FIELD_COUNT, PATH_KEY_BYTES } from '../kernels/batch-layout.ts';

/** The keys from a record to one of its nodes. */
export type FieldPath = readonly string[];

/** Returns `paths` in the layout of `FIELD_PATHS_ADDRESS`, or undefined if they do not fit. */
export function encodeFieldPaths(paths: readonly FieldPath[]): Buffer | undefined {
  if (paths.length > MAX_FIELD_COUNT) return undefined;
  const table = Buffer.alloc(paths.length * FIELD_PATH_BYTES);
  for (const [field, path] of paths.entries()) {
    if (path.length * PATH_KEY_BYTES > FIELD_PATH_BYTES) return undefined;
    for (const [depth, key] of path.entries()) {
      const literal = Buffer.from(JSON.stringify(key));
      if (literal.length >= PATH_KEY_BYTES) return undefined;
      const offset = field * FIELD_PATH_BYTES + depth * PATH_KEY_BYTES;
      table.set(literal, offset);
      table[offset + PATH_KEY_BYTES - 1] = literal.length;
    }
  }
  return table;
}
