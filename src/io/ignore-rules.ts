import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { dirname, join, normalize, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';

/**
 * One ignore file's rules, and the path from its directory to the one being listed: `''` or `a/b/`.
 */
interface RuleLayer {
  rules: Ignore;
  prefix: string;
}

function createEmptyRules(): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true });
}

/** Returns `path` with forward slashes, and without a leading `/`, `./` or `../`. */
function toPatternPath(path: string): string {
  return normalize(path)
    .replaceAll(sep, '/')
    .replace(/^(?:\.{0,2}\/)+/, '');
}

/** Returns the pattern that matches only `file`, a name that `walkFiles` yielded. */
export function createLiteralPattern(file: string): string {
  return `/${toPatternPath(file).replace(/[\\*?[\] ]/g, '\\$&')}`;
}

/** The patterns of `include` or `exclude`. */
export class PathPatterns {
  private readonly allRules: Ignore;
  private readonly anchoredRules: Ignore;

  constructor(patterns: readonly string[]) {
    const rules = patterns.map((pattern) => pattern.replace(/^(?:\.{1,2}\/)+/, '/'));
    this.allRules = createEmptyRules().add(rules);
    this.anchoredRules = createEmptyRules().add(
      rules.filter((rule) => /^!|^(?!\*\*\/).*\/./.test(rule)),
    );
  }

  /**
   * `relativePath` is relative to the directory that was named. A pattern with an inner slash also
   * matches `reportedPath`, which includes that directory. A directory's paths end with a slash.
   */
  matchesPath(relativePath: string, reportedPath: string): boolean {
    return (
      this.allRules.ignores(toPatternPath(relativePath)) ||
      this.anchoredRules.ignores(toPatternPath(reportedPath))
    );
  }
}

/** The .gitignore rules that apply to one directory. */
export class IgnoreRules {
  /** Innermost first, which is git's order of precedence. */
  private constructor(private readonly layers: readonly RuleLayer[]) {}

  /**
   * Loads the rules of `directory`, a real path, and of its ancestors up to the repository root.
   */
  static loadForDirectory(
    directory: string,
    canRead: (path: string) => boolean = () => true,
  ): IgnoreRules {
    const ancestors = [directory];
    while (dirname(ancestors[0]) !== ancestors[0] && canRead(dirname(ancestors[0])))
      ancestors.unshift(dirname(ancestors[0]));
    let current = ancestors.findLast((ancestor) => existsSync(join(ancestor, '.git'))) ?? directory;
    let ignoreRules = new IgnoreRules([]).withRulesFrom(current);
    for (const name of relative(current, directory).split(sep).filter(Boolean)) {
      current = join(current, name);
      ignoreRules = ignoreRules.enterDirectory(name, current);
    }
    return ignoreRules;
  }

  /** For a directory, `name` must end with a slash. */
  isIgnored(name: string): boolean {
    for (const { rules, prefix } of this.layers) {
      const { ignored, unignored } = rules.test(prefix + name);
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /**
   * Returns the rules for a child directory. A rule that ignores the child itself is negated, so
   * that a directory that the caller named explicitly is listed.
   */
  enterDirectory(name: string, path: string): IgnoreRules {
    const layers = this.layers.map(({ rules, prefix: inherited }): RuleLayer => {
      const prefix = `${inherited}${name}/`;
      if (!rules.ignores(prefix)) return { rules, prefix };
      const exception = `!/${prefix.replace(/[\\*?[\]]/g, '\\$&')}`;
      return { rules: createEmptyRules().add(rules).add([exception]), prefix };
    });
    return new IgnoreRules(layers).withRulesFrom(path);
  }

  private withRulesFrom(directory: string): IgnoreRules {
    const readLayers = (...files: string[]): RuleLayer[] =>
      files
        .map((file) => join(directory, file))
        .filter((path) => existsSync(path) && lstatSync(path).isFile())
        .map((path) => ({ rules: createEmptyRules().add(readFileSync(path, 'utf8')), prefix: '' }));
    // A nested repository does not inherit the outer repository's rules.
    const inherited = existsSync(join(directory, '.git'))
      ? readLayers('.git/info/exclude')
      : this.layers;
    return new IgnoreRules([...readLayers('.gitignore'), ...inherited]);
  }
}
