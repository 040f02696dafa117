/** jq's type names, indexed by the type constants of `tape.ts`. */
export const KINDS = ['null', 'boolean', 'number', 'string', 'array', 'object'] as const;
export type Kind = (typeof KINDS)[number];
