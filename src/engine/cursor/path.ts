/** The keys and array indexes from the root to a node. */
export type Path = ReadonlyArray<string | number>;

const IDENTIFIER = /^[A-Za-z_]\w*$/;
/** Characters that JSON allows unescaped but that a terminal interprets or does not display. */
const INVISIBLE = /[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

/**
 * Replaces terminal control and bidirectional formatting characters in `json` with `\u` escapes.
 */
export function escapeInvisible(json: string): string {
  return json.replace(
    INVISIBLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Formats one step as `.name`, `."odd key"` or `[3]`. */
export function formatStep(step: string | number): string {
  if (typeof step === 'number') return `[${step}]`;
  return IDENTIFIER.test(step) ? `.${step}` : `.${escapeInvisible(JSON.stringify(step))}`;
}

/** Converts concatenated steps to a path. */
export function ensureLeadingDot(steps: string): string {
  return steps.startsWith('.') ? steps : `.${steps}`;
}

/** Formats `path` in jq syntax. */
export function formatPath(path: Path): string {
  return ensureLeadingDot(path.map(formatStep).join(''));
}
