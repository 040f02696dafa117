/** Typed access to the keywords of one schema object, for the functions that compile them. */
import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { NumberLiteral } from '../../../value/decimal.ts';
import type { DecodedObject, DecodedValue } from '../../../value/value.ts';
import { stringifyValue } from '../../../value/value-json.ts';
import { type Draft, isKeywordInDraft, SchemaError } from './schema-drafts.ts';
import type { Check, KeywordLocation, SchemaNode } from './schema-evaluation.ts';
import { formatSchemaPath, type SchemaLocation } from './schema-registry.ts';

const MAX_QUOTED_VALUE_LENGTH = 80;

/** The services of the compiler. */
export interface SchemaLinker {
  /** Returns the node for the subschema at `tokens` under `parent`. It may not be filled yet. */
  getSubschema(parent: SchemaLocation, tokens: ReadonlyArray<string | number>): SchemaNode;
  /** Calls `onResolved` later, but before the compilation ends. */
  addReference(
    reference: string,
    referrer: SchemaLocation,
    onResolved: (target: SchemaNode, fragment: string) => void,
  ): void;
}

function isStringArray(value: DecodedValue): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

/** Each getter returns undefined for an absent keyword, and throws for a value of the wrong type. */
export class KeywordReader {
  readonly draft: Draft;

  constructor(
    readonly node: SchemaNode,
    private readonly schema: DecodedObject,
    readonly linker: SchemaLinker,
  ) {
    this.draft = node.location.resource.draft;
  }

  /** Adds a check for instances of every type. */
  addCheck(check: Check): void {
    for (const checks of this.node.checksByType) checks.push(check);
  }

  /** Adds a check for one type constant. Only a string instance may be other than a cursor. */
  addTypeCheck(type: number, check: Check<Cursor>): void {
    this.node.checksByType[type].push(check as Check);
  }

  locateKeyword(keyword: string): KeywordLocation {
    return { keyword, schemaPath: `${formatSchemaPath(this.node.location)}/${keyword}` };
  }

  createError(keyword: string, expected: string): SchemaError {
    const actual = stringifyValue(this.schema.get(keyword) ?? null);
    const { schemaPath } = this.locateKeyword(keyword);
    return new SchemaError(
      `${schemaPath} must be ${expected}, not ${actual.slice(0, MAX_QUOTED_VALUE_LENGTH)}`,
    );
  }

  getValue(keyword: string): DecodedValue | undefined {
    const value = this.schema.get(keyword);
    return value !== undefined && isKeywordInDraft(keyword, this.draft) ? value : undefined;
  }

  getBoolean(keyword: string): boolean | undefined {
    return this.getTyped(keyword, 'a boolean', (value) => typeof value === 'boolean');
  }

  getString(keyword: string): string | undefined {
    return this.getTyped(keyword, 'a string', (value) => typeof value === 'string');
  }

  getNumber(keyword: string): NumberLiteral | undefined {
    return this.getTyped(keyword, 'a number', (value) => value instanceof NumberLiteral);
  }

  getCount(keyword: string): number | undefined {
    const literal = this.getNumber(keyword);
    if (!literal) return undefined;
    const count = Number(literal.json);
    if (count < 0 || Math.floor(count) !== count)
      throw this.createError(keyword, 'a non-negative integer');
    return count;
  }

  getArray(keyword: string): DecodedValue[] | undefined {
    return this.getTyped(keyword, 'an array', (value) => Array.isArray(value));
  }

  getObject(keyword: string): DecodedObject | undefined {
    return this.getTyped(keyword, 'an object', (value) => value instanceof Map);
  }

  /** Returns the keyword's value or, with `member`, that member of it. */
  getStringArray(keyword: string, member?: string): string[] | undefined {
    if (member === undefined) return this.getTyped(keyword, 'an array of strings', isStringArray);
    const value = this.getObject(keyword)?.get(member) ?? null;
    if (isStringArray(value)) return value;
    throw this.createError(keyword, `an object with an array of strings at "${member}"`);
  }

  /** Returns the subschema at `keyword`, or at `tokens` under it. */
  getSubschema(keyword: string, ...tokens: Array<string | number>): SchemaNode {
    return this.linker.getSubschema(this.node.location, [keyword, ...tokens]);
  }

  getSchema(keyword: string): SchemaNode | undefined {
    return this.getValue(keyword) === undefined ? undefined : this.getSubschema(keyword);
  }

  getSchemaArray(keyword: string): SchemaNode[] | undefined {
    return this.getArray(keyword)?.map((_, index) => this.getSubschema(keyword, index));
  }

  getSchemaMap(keyword: string): Map<string, SchemaNode> {
    const names = [...(this.getObject(keyword)?.keys() ?? [])];
    return new Map(names.map((name) => [name, this.getSubschema(keyword, name)]));
  }

  /** Falls back to no flags: real schemas have patterns, such as `\_`, that the `u` flag rejects. */
  compilePattern(keyword: string, pattern: string): RegExp {
    let reason = '';
    for (const flags of ['u', '']) {
      try {
        return new RegExp(pattern, flags);
      } catch (error) {
        reason = (error as SyntaxError).message;
      }
    }
    throw new SchemaError(`${this.locateKeyword(keyword).schemaPath}: ${reason}`);
  }

  /** Compiles `min${suffix}` and `max${suffix}`, which bound the result of `measure`. */
  addSizeChecks(
    type: number,
    suffix: string,
    unit: string,
    measure: (instance: Cursor) => number,
  ): void {
    for (const [prefix, sign, comparison] of [
      ['max', 1, 'more'],
      ['min', -1, 'fewer'],
    ] as const) {
      const limit = this.getCount(prefix + suffix);
      if (limit === undefined) continue;
      const location = this.locateKeyword(prefix + suffix);
      const message = `must NOT have ${comparison} than ${limit} ${unit}`;
      this.addTypeCheck(
        type,
        (instance, evaluation) =>
          sign * (measure(instance) - limit) <= 0 || evaluation.fail(location, message),
      );
    }
  }

  private getTyped<Type extends DecodedValue>(
    keyword: string,
    expected: string,
    isExpectedType: (value: DecodedValue) => value is Type,
  ): Type | undefined {
    const value = this.getValue(keyword);
    if (value === undefined || isExpectedType(value)) return value;
    throw this.createError(keyword, expected);
  }
}
