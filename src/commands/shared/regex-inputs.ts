/** The builtins that take a regular expression, and the directives that can define others. */
const REGEX_WORDS = ['test', 'match', 'capture', 'scan', 'split', 'sub', 'import', 'include'];
const QUANTIFIER_OR_ALTERNATION_PATTERN = /[*+?{|]/;

/**
 * Whether a command with `inputs` can run a regular expression that backtracks, which reports no
 * progress and can take exponential time.
 */
export function canBacktrack(inputs: object): boolean {
  const { path, by, program, pattern, schema } = inputs as Record<string, string | undefined>;
  const text = `${path} ${by} ${program}`;
  return (
    schema !== undefined ||
    (pattern !== undefined && QUANTIFIER_OR_ALTERNATION_PATTERN.test(pattern)) ||
    REGEX_WORDS.some((word) => text.includes(word))
  );
}
