/** Infers what the last path of an incomplete jq program applies to. The parser rejects such text. */

const STRING = String.raw`"(?:[^"\\]|\\.?)*(?:"|$)`;
const INDEX = String.raw`\[(?:${STRING}|[-\d]*)(?:\]|$)`;
/** Selectors allow `-`, `@`, `#` and other characters in a key without quotes. */
const KEY = String.raw`[^\s.[\]"'|,(){}<>=!?*;+:]*`;
const TOKEN = new RegExp(
  String.raw`(?<path>\.(?:${STRING}|${KEY})(?:\.(?:${STRING}|${KEY})|${INDEX}|\?)*)|(?<name>[\w$]*)\(|${STRING}|\|=|\S`,
  'gs',
);

/** The builtins that apply their argument to each item of their input. */
const ITEM_BUILTINS = /^(?:map|map_values|any|all|top|\w+_by)$/;
/** The builtins whose output has the structure of their input. */
const FILTER_BUILTINS = /^(?:select|top|sort_by|unique_by)$/;

/** The top level, or an unclosed bracket. A path is undefined if the value is not in the file. */
interface Scope {
  /** The name before `(`, or the bracket. */
  name: string;
  inputPath: string | undefined;
  /** The path of the last term's output. */
  outputPath?: string | undefined;
}

function appendSteps(path: string | undefined, steps: string): string | undefined {
  return path === undefined ? undefined : path + (steps === '.' ? '' : steps);
}

function getOutputPath({ name, outputPath }: Scope, { inputPath }: Scope): string | undefined {
  if (name === '') return outputPath;
  if (FILTER_BUILTINS.test(name)) return inputPath;
  if (name === 'min_by' || name === 'max_by') return appendSteps(inputPath, '[]');
  // `map(select(...))` has the structure of its input.
  return name === 'map' && outputPath === appendSteps(inputPath, '[]') ? inputPath : undefined;
}

/**
 * Returns the offset of the path at the end of `program`, and the path `base` of its input, with
 * `[]` for each iteration. `inputPath` is that of the program's input. Returns undefined if the
 * program does not end in a path, or if its input is a computed value.
 */
export function findTrailingPath(
  program: string,
  inputPath: string,
): { start: number; base: string } | undefined {
  if (program === '') return { start: 0, base: inputPath };
  const outerScopes: Scope[] = [];
  let scope: Scope = { name: '', inputPath };
  for (const { 0: token, index: start, groups = {} } of program.matchAll(TOKEN)) {
    const name = groups.name ?? (token === '[' || token === '{' ? token : undefined);
    if (groups.path) {
      const previousCharacter = program[start - 1] ?? '';
      // A path directly after a call continues its output, and one after a variable is unknown.
      const base = /[\w)\]}]/.test(previousCharacter) ? scope.outputPath : scope.inputPath;
      if (start + token.length === program.length)
        return base === undefined ? undefined : { start, base };
      scope.outputPath = appendSteps(base, token);
    } else if (name !== undefined) {
      outerScopes.push(scope);
      const steps = ITEM_BUILTINS.test(name) ? '[]' : '';
      scope = { name, inputPath: appendSteps(scope.inputPath, steps) };
    } else if (/^[)\]}]$/.test(token)) {
      const outerScope = outerScopes.pop();
      if (!outerScope) return undefined;
      outerScope.outputPath = getOutputPath(scope, outerScope);
      scope = outerScope;
    } else if (token === '|' || token === '|=') scope.inputPath = scope.outputPath;
    else scope.outputPath = undefined;
  }
  return undefined;
}
