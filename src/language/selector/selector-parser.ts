/** The parser's selector mode: lenient keys, and JSONPath's `['key']`, `[*]`, `.*` and `..key`. */
import { parseStep } from '../../engine/cursor/parse-path.ts';
import { Fault } from '../../errors.ts';
import { Parser } from '../syntax/parser.ts';
import type { Expression, ObjectEntry, Span } from '../syntax/syntax-tree.ts';
import type { Token } from '../syntax/tokenizer.ts';

const WILDCARD = /\.?\[\s*\*\s*\]|\.\*/y;
/** In JSONPath's `..name`, the second dot also starts the step. */
const DESCENT = /\.(?=\.[A-Za-z_"*\x80-\uffff])|\.\.\??/y;

function matchAt(pattern: RegExp, text: string, offset: number): number | undefined {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

export function createSelectorFault(text: string, reason: string): Fault {
  return new Fault({
    kind: 'usage',
    code: 'bad_path',
    message: `Invalid selector "${text}": ${reason}.`,
    facts: { path: text },
  });
}

export class SelectorParser extends Parser {
  /** Each path segment that starts with a dot is one `field` token. */
  protected override readToken(start: number): Token {
    const { text } = this;
    if (text[start] === "'") throw createSelectorFault(text, 'strings require double quotes');
    const end =
      text[start] === '.'
        ? (matchAt(DESCENT, text, start) ??
          matchAt(WILDCARD, text, start) ??
          parseStep(text, start)?.end)
        : undefined;
    return end === undefined
      ? super.readToken(start)
      : { type: 'field', text: text.slice(start, end), start, end };
  }

  protected override parseSuffix(start: number, target: Expression): Expression {
    const { text, token } = this;
    if (token.type === 'field' && matchAt(DESCENT, text, token.start) !== undefined) {
      this.advance();
      const right = this.createNode(token.start, { type: 'call', name: 'recurse', args: [] });
      return this.createNode(start, { type: 'pipe', left: target, right });
    }
    const wildcardEnd = matchAt(WILDCARD, text, token.start);
    if (wildcardEnd !== undefined) {
      this.advance(wildcardEnd);
      return this.createNode(start, { type: 'iterate', target, isOptional: this.accept('?') });
    }
    const parsed = parseStep(text, token.start);
    if (!parsed) return super.parseSuffix(start, target);
    const { key: name, index } = parsed.step;
    this.advance(parsed.end);
    const key = this.createNode(
      token.start,
      name ? { type: 'literal', value: name.text } : { type: 'number', text: String(index) },
    );
    const isOptional = this.accept('?');
    return this.createNode(start, { type: 'index', target, key, itemIndex: index, isOptional });
  }

  /** Expands `{name}` and `{name?}`. */
  protected override parseObjectEntry(): ObjectEntry {
    const { key, value } = super.parseObjectEntry();
    if (value) return { key, value };
    const target: Expression = { type: 'identity', start: key.start, end: key.start };
    const isOptional = this.accept('?');
    return { key, value: this.createNode(key.start, { type: 'index', target, key, isOptional }) };
  }

  override createFault(reason: string, { start }: Span = this.token): Fault {
    const lowercaseReason = reason[0].toLowerCase() + reason.slice(1);
    return createSelectorFault(this.text, `${lowercaseReason} at column ${start + 1}`);
  }
}
