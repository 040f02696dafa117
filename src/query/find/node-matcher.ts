import type { NodeReader } from '../../engine/cursor/node.ts';
import { readStringChunks } from '../../engine/cursor/string-content.ts';
import { STRING } from '../../engine/kernels/tape.ts';
import { compilePattern, type PatternOptions } from './compile-pattern.ts';
import { NodeTextDecoder } from './node-text-decoder.ts';

export interface MatchOptions extends PatternOptions {
  /** Test only keys, without their quotes. */
  keys?: boolean | undefined;
  /** Test only scalars, strings without their quotes. With `keys`, either may match. */
  values?: boolean | undefined;
}

/** A longer string is tested in windows of about this many UTF-16 code units. */
const WINDOW_LENGTH = 4 * 1024 * 1024;
/** The overlap of consecutive windows, and so the longest match that is guaranteed to be found. */
const WINDOW_OVERLAP = 1024 * 1024;
/**
 * Matches this close to a window boundary are ignored, since an anchor or a lookaround would treat
 * the boundary as an end of the string.
 */
const WINDOW_MARGIN = 4096;

/**
 * Tests nodes against a pattern. By default the tested text is `"key": value` with strings
 * unescaped, so that the result does not depend on how the source escapes a character.
 */
export class NodeMatcher {
  readonly regex: RegExp;
  private readonly shouldTestKeys: boolean;
  private readonly shouldTestValues: boolean;
  private readonly decoder = new NodeTextDecoder();

  /** Throws a usage `Fault` if `pattern` is invalid. */
  constructor(pattern: string, options: MatchOptions = {}) {
    this.regex = compilePattern(pattern, options);
    this.shouldTestKeys = options.keys ?? false;
    this.shouldTestValues = options.values ?? false;
  }

  testNode(node: NodeReader): boolean {
    const { shouldTestKeys, shouldTestValues, decoder } = this;
    if (!shouldTestKeys && !shouldTestValues) {
      const quote = node.type === STRING ? '"' : '';
      const prefix = formatValuePrefix(node.hasKey ? decoder.decodeKey(node) : undefined, quote);
      return this.testValue(prefix, node, quote);
    }
    if (shouldTestKeys && node.hasKey && this.regex.test(decoder.decodeKey(node))) return true;
    return shouldTestValues && !node.isContainer && this.testValue('', node, '');
  }

  get canMatchKeys(): boolean {
    return this.shouldTestKeys || !this.shouldTestValues;
  }

  /** Like `testNode`, for a string `value` that has no node. */
  testString(key: string | undefined, value: string): boolean {
    const { shouldTestKeys, shouldTestValues, regex } = this;
    if (!shouldTestKeys && !shouldTestValues)
      return regex.test(`${formatValuePrefix(key, '"')}${value}"`);
    return (
      (shouldTestKeys && key !== undefined && regex.test(key)) ||
      (shouldTestValues && regex.test(value))
    );
  }

  private testValue(prefix: string, node: NodeReader, suffix: string): boolean {
    if (node.isLarge && node.type === STRING) return this.testInWindows(prefix, node, suffix);
    return this.regex.test(prefix + this.decoder.decodeValue(node) + suffix);
  }

  private testInWindows(prefix: string, node: NodeReader, suffix: string): boolean {
    const { source, flags } = this.regex;
    const innerWindowRegex = new RegExp(`(?:${source})(?=[^]{${WINDOW_MARGIN}})`, `${flags}g`);
    const lastWindowRegex = new RegExp(source, `${flags}g`);
    let window = prefix;
    for (const chunk of readStringChunks(node)) {
      if (window.length > WINDOW_LENGTH) {
        innerWindowRegex.lastIndex = lastWindowRegex.lastIndex;
        if (innerWindowRegex.test(window)) return true;
        window = window.slice(-WINDOW_OVERLAP - 3 * WINDOW_MARGIN);
        lastWindowRegex.lastIndex = WINDOW_MARGIN;
      }
      window += chunk;
    }
    return lastWindowRegex.test(window + suffix);
  }
}

/** Returns the part of the tested text that precedes the content of the value. */
function formatValuePrefix(key: string | undefined, quote: string): string {
  return key === undefined ? quote : `"${key}": ${quote}`;
}
