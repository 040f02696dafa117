/** Translates Oniguruma's Perl syntax, which jq uses, to a JavaScript pattern for the `u` flag. */

import { throwError } from '../runtime/runtime.ts';

export interface TranslatedPattern {
  source: string;
  ignoresCase: boolean;
  /** The capture groups of the original pattern. In `source`, each is named `group` and its index. */
  groups: Array<{ index: number; name: string | null }>;
}

const WORD = '\\p{L}\\p{M}\\p{N}\\p{Pc}';
/** The content of a character class for each POSIX class. */
const CLASSES = new Map(
  Object.entries({
    alpha: '\\p{Alphabetic}',
    digit: '\\p{Nd}',
    alnum: '\\p{Alphabetic}\\p{Nd}',
    upper: '\\p{Uppercase}',
    lower: '\\p{Lowercase}',
    space: '\\p{White_Space}',
    blank: '\\t\\p{Zs}',
    punct: '\\p{P}$+<=>^`|~',
    cntrl: '\\p{Cc}',
    xdigit: '0-9A-Fa-f',
    ascii: '\\x00-\\x7f',
    word: WORD,
    graph: '\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}',
    print: '\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Zs}',
  }),
);
const CLASS_ESCAPES: Record<string, string> = { w: 'word', d: 'digit', s: 'space' };
const END_OF_TEXT = '(?=\\n?$)';
const WORD_BOUNDARY = `(?:(?<=[${WORD}])(?![${WORD}])|(?<![${WORD}])(?=[${WORD}]))`;
const ESCAPES: Record<string, string> = {
  A: '^',
  z: '$',
  Z: END_OF_TEXT,
  b: WORD_BOUNDARY,
  B: `(?!${WORD_BOUNDARY})`,
  R: '(?:\\r\\n|[\\n-\\r\\x85\\u2028\\u2029])',
  N: '[^\\n]',
  O: '[^]',
  X: '(?:\\r\\n|\\P{M}\\p{M}*)',
};
const CONTROL_ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  e: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
};

export function rejectPattern(reason: string): never {
  return throwError(`Regex failure: ${reason}`);
}

function escapeCharacter(character: string): string {
  return /\w/.test(character)
    ? character
    : `\\u{${(character.codePointAt(0) as number).toString(16)}}`;
}

function translateProperty(name: string): string {
  const posixClass = CLASSES.get(name.toLowerCase());
  if (posixClass) return posixClass;
  const capitalized = name[0].toUpperCase() + name.slice(1);
  for (const property of [capitalized, `Script=${capitalized}`]) {
    try {
      return new RegExp(`\\p{${property}}`, 'u').source;
    } catch {
      // The name is not of this kind of property.
    }
  }
  return rejectPattern(`invalid character property name {${name}}`);
}

/** `flags` has the active inline options: `i`, `m` (multi-line anchors), `s` and `x`. */
export function translatePattern(pattern: string, flags: string): TranslatedPattern {
  const leadingOptions = /^\(\?([imsx]+)\)/.exec(pattern)?.[1] ?? '';
  const ignoresCase =
    (flags + leadingOptions).includes('i') && !/\(\?[imsx]*-[msx]*i/.test(pattern);
  return new PatternTranslator(pattern, ignoresCase).translate(flags);
}

class PatternTranslator {
  private offset = 0;
  private groupCount = 0;
  private readonly groups: TranslatedPattern['groups'] = [];

  constructor(
    private readonly pattern: string,
    private readonly ignoresCase: boolean,
  ) {}

  translate(flags: string): TranslatedPattern {
    const source = this.translateSequence(flags);
    if (this.offset < this.pattern.length) rejectPattern('unmatched close parenthesis');
    return { source, ignoresCase: this.ignoresCase, groups: this.groups };
  }

  /** Consumes a match of `token`, which must be sticky. */
  private accept(token: RegExp): string[] | null {
    token.lastIndex = this.offset;
    const match = token.exec(this.pattern);
    if (match) this.offset = token.lastIndex;
    return match;
  }

  private translateSequence(initialFlags: string): string {
    let flags = initialFlags;
    let source = '';
    while (this.offset < this.pattern.length && this.pattern[this.offset] !== ')') {
      if (this.accept(/\(\?#[^)]*\)/y) || (flags.includes('x') && this.accept(/\s+|#.*/y)))
        continue;
      const options = this.accept(/\(\?([imsx]*)(?:-([imsx]*))?\)/y);
      if (options) flags = applyOptions(flags, options);
      else source += this.accept(/\|/y) ? '|' : this.translateQuantified(flags);
    }
    return source;
  }

  private translateQuantified(flags: string): string {
    let source = this.translateAtom(flags);
    for (;;) {
      if (flags.includes('x')) this.accept(/\s+/y);
      const quantifier = this.accept(/([*+?]|\{\d+(?:,\d*)?\})([?+]?)/y);
      if (!quantifier) return source;
      // JavaScript's `?` discards an empty match of a group, and an alternation keeps it.
      if (quantifier[0] === '?' && source.startsWith('(')) source = `(?:${source}|)`;
      else source = `(?:${source})${quantifier[1]}${quantifier[2] === '?' ? '?' : ''}`;
      if (quantifier[2] === '+') source = this.makeAtomic(source);
    }
  }

  /** JavaScript never backtracks into a lookahead. */
  private makeAtomic(source: string): string {
    const name = `atomic${this.groupCount++}`;
    return `(?=(?<${name}>${source}))\\k<${name}>`;
  }

  private translateAtom(flags: string): string {
    if (this.accept(/\(/y)) return this.translateGroup(flags);
    if (this.accept(/\[/y)) return this.translateClass(flags);
    if (this.accept(/\./y)) return flags.includes('s') ? '[^]' : '[^\\n]';
    if (this.accept(/\^/y)) return flags.includes('m') ? '(?:^|(?<=\\n)(?!$))' : '^';
    if (this.accept(/\$/y)) return flags.includes('m') ? '(?=\\n|$)' : END_OF_TEXT;
    if (this.accept(/[*+?]/y)) rejectPattern('target of repeat operator is not specified');
    const quoted = this.accept(/\\Q([\s\S]*?)(?:\\E|$)/y);
    if (quoted) return [...quoted[1]].map(escapeCharacter).join('');
    const reference = this.accept(/\\(?:([1-9]\d?)|k<(\w+)>)/y);
    if (reference) {
      const key = reference[1] ?? reference[2];
      const group = this.groups.findLast(
        ({ name, index }) => name === key || String(index) === key,
      );
      return `\\k<group${(group ?? rejectPattern('invalid backref number/name')).index}>`;
    }
    const special = this.accept(/\\([AzZbBRNOX])/y);
    if (special) return ESCAPES[special[1]];
    if (this.accept(/\\[GKg]/y)) rejectPattern('\\G, \\K and \\g are not supported');
    const set = this.acceptClassEscape();
    if (set) return `[${set.isNegated ? '^' : ''}${set.content}]`;
    const character = this.readCharacter();
    const literal = escapeCharacter(character);
    return flags.includes('i') && !this.ignoresCase
      ? `[${literal}${swapCase(character)}]`
      : literal;
  }

  private translateGroup(flags: string): string {
    const options = this.accept(/\?([imsx]*)(?:-([imsx]*))?:/y);
    const kind = options ? '?:' : this.accept(/\?(?:<?[=!]|>)/y)?.[0];
    let opening = kind === '?>' ? '?:' : kind;
    if (!opening) {
      const name = this.accept(/\?(?:P?<([^>]+)>|'([^']+)')/y);
      if (!name && this.accept(/\?/y)) rejectPattern('undefined group option');
      const index = this.groups.length + 1;
      this.groups.push({ index, name: name ? (name[1] ?? name[2]) : null });
      opening = `?<group${index}>`;
    }
    const source = `(${opening}${this.translateSequence(options ? applyOptions(flags, options) : flags)})`;
    if (!this.accept(/\)/y)) rejectPattern('end pattern with unmatched parenthesis');
    return kind === '?>' ? this.makeAtomic(source) : source;
  }

  private acceptClassEscape(): { content: string; isNegated: boolean } | undefined {
    const match = this.accept(/\\(?:([wds])|(p)\{(\^?)([\w ]+)\})/iy);
    if (!match) return undefined;
    const letter = match[1] ?? match[2];
    return {
      content: translateProperty(match[4] ?? CLASS_ESCAPES[letter.toLowerCase()]),
      isNegated: letter < 'a' !== (match[3] === '^'),
    };
  }

  private translateClass(flags: string): string {
    const isNegated = this.accept(/\^/y) !== null;
    let content = '';
    let complements = '';
    do {
      if (this.offset >= this.pattern.length) rejectPattern('premature end of char-class');
      const posix = this.accept(/\[:(\^?)(\w+):\]/y);
      const set = posix
        ? { content: translateProperty(posix[2]), isNegated: posix[1] === '^' }
        : this.acceptClassEscape();
      if (set?.isNegated) complements += `|[^${set.content}]`;
      else if (set) content += set.content;
      else {
        const first = this.readCharacter();
        const last = this.accept(/-(?!\]|\\[wdspWDSP]|$)/y) ? this.readCharacter() : first;
        content += `${escapeCharacter(first)}-${escapeCharacter(last)}`;
        const [from, to] = [swapCase(first), swapCase(last)];
        if (flags.includes('i') && !this.ignoresCase && from && to && from <= to)
          content += `${from}-${to}`;
      }
    } while (!this.accept(/\]/y));
    if (complements === '') return `[${isNegated ? '^' : ''}${content}]`;
    return isNegated ? `(?:(?![${content}]${complements})[^])` : `(?:[${content}]${complements})`;
  }

  private readCharacter(): string {
    const code = this.accept(
      /\\(?:x\{([\da-fA-F]{1,5})\}|x([\da-fA-F]{1,2})|(0[0-7]{0,2})|c([a-zA-Z]))/y,
    );
    if (code) {
      return String.fromCodePoint(
        code[4]
          ? code[4].charCodeAt(0) % 32
          : Number.parseInt(code[1] ?? code[2] ?? code[3], code[3] ? 8 : 16),
      );
    }
    const [, escaped, plain] =
      this.accept(/\\([\s\S])|([^\\])/uy) ?? rejectPattern('end pattern at escape');
    return plain ?? CONTROL_ESCAPES[escaped] ?? escaped;
  }
}

function applyOptions(flags: string, [, enabled, disabled = '']: string[]): string {
  return [...(flags + enabled)].filter((flag) => !disabled.includes(flag)).join('');
}

/** Returns the letter in the other case, or the empty string if there is none. */
function swapCase(character: string): string {
  return (
    [character.toLowerCase(), character.toUpperCase()].find(
      (other) => other !== character && other.length === character.length,
    ) ?? ''
  );
}
