/** The keywords for objects. Of members with the same key, only the last is validated. */
import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { Key } from '../../../engine/kernels/key.ts';
import { OBJECT } from '../../../engine/kernels/tape.ts';
import { findShadowedMembers } from '../../../formats/shared/duplicate-keys.ts';
import type { KeywordReader } from './keyword-reader.ts';
import type { Check, KeywordLocation } from './schema-evaluation.ts';

/** A lookup scans the object, so more keys are found in a single pass instead. */
const MAX_KEYS_FOR_LOOKUP = 32;

function getMemberKey(member: Cursor): string {
  if (member.isKeyEscaped) return member.getKey();
  return member.snapshot.decodeText(member.keyFrom + 1, member.keyTo - 1);
}

function hasMember(object: Cursor, key: Key): boolean {
  return object.gotoMember(key) && object.gotoParent();
}

function countProperties(object: Cursor): number {
  return object.length - (findShadowedMembers(object)?.size ?? 0);
}

/** Adds a check that calls `checkMember` with the cursor on each member. */
function addMemberCheck(reader: KeywordReader, checkMember: Check<Cursor>): void {
  reader.addTypeCheck(OBJECT, (object, evaluation, evaluated) => {
    const shadowedIndexes = findShadowedMembers(object);
    if (!object.gotoFirstChild()) return true;
    let isValid = true;
    do {
      if (!shadowedIndexes?.has(object.index) && !checkMember(object, evaluation, evaluated))
        isValid = false;
    } while ((isValid || evaluation.isReporting) && object.gotoNextSibling());
    object.gotoParent();
    return isValid;
  });
}

function createMissingKeyFinder(names: readonly string[]): (object: Cursor) => Iterable<string> {
  if (names.length <= MAX_KEYS_FOR_LOOKUP) {
    const keys = names.map((name) => new Key(name));
    return (object) => names.filter((_, index) => !hasMember(object, keys[index]));
  }
  return (object) => {
    const missingNames = new Set(names);
    if (!object.gotoFirstChild()) return missingNames;
    do missingNames.delete(getMemberKey(object));
    while (object.gotoNextSibling());
    object.gotoParent();
    return missingNames;
  };
}

function createRequiredCheck(
  names: readonly string[],
  location: KeywordLocation,
  formatMessage: (name: string) => string,
): Check<Cursor> {
  const findMissingKeys = createMissingKeyFinder(names);
  return (object, evaluation) => {
    let isValid = true;
    for (const name of findMissingKeys(object))
      isValid = evaluation.fail(location, formatMessage(name));
    return isValid;
  };
}

function compileRequired(reader: KeywordReader): void {
  const names = reader.getStringArray('required');
  if (!names) return;
  const formatMessage = (name: string): string => `must have required property '${name}'`;
  reader.addTypeCheck(
    OBJECT,
    createRequiredCheck(names, reader.locateKeyword('required'), formatMessage),
  );
}

/** Returns the check that applies to an object that has the key `name`. */
function createDependentCheck(reader: KeywordReader, keyword: string, name: string): Check<Cursor> {
  const isKeyList = Array.isArray(reader.getObject(keyword)?.get(name));
  if (keyword === 'dependentRequired' || (keyword === 'dependencies' && isKeyList)) {
    return createRequiredCheck(
      reader.getStringArray(keyword, name) ?? [],
      reader.locateKeyword(keyword),
      (missingName) => `must have property ${missingName} when property ${name} is present`,
    );
  }
  const schema = reader.getSubschema(keyword, name);
  return (object, evaluation, evaluated) => evaluation.validate(schema, object, evaluated);
}

/** Draft 2019-09 split `dependencies` in two, and allows it to remain in effect. */
function compileDependencies(reader: KeywordReader): void {
  for (const keyword of ['dependencies', 'dependentRequired', 'dependentSchemas']) {
    for (const name of reader.getObject(keyword)?.keys() ?? []) {
      const key = new Key(name);
      const check = createDependentCheck(reader, keyword, name);
      reader.addTypeCheck(
        OBJECT,
        (object, evaluation, evaluated) =>
          !hasMember(object, key) || check(object, evaluation, evaluated),
      );
    }
  }
}

function compilePropertyNames(reader: KeywordReader): void {
  const schema = reader.getSchema('propertyNames');
  if (!schema) return;
  const location = reader.locateKeyword('propertyNames');
  addMemberCheck(
    reader,
    (member, evaluation) =>
      evaluation.validate(schema, getMemberKey(member), undefined) ||
      evaluation.fail(location, 'property name must be valid'),
  );
}

/** Returns the check of `additionalProperties` or `unevaluatedProperties` on one member. */
function createFallbackCheck(reader: KeywordReader, keyword: string): Check<Cursor> | undefined {
  const schema = reader.getSchema(keyword);
  if (!schema) return undefined;
  const location = reader.locateKeyword(keyword);
  return schema.location.value === false
    ? (_, evaluation) => evaluation.fail(location, 'is not a key that the schema allows')
    : (member, evaluation) => evaluation.validate(schema, member, undefined);
}

function compileProperties(reader: KeywordReader): void {
  const properties = reader.getSchemaMap('properties');
  const patterns = [...reader.getSchemaMap('patternProperties')].map(([pattern, schema]) => ({
    regex: reader.compilePattern('patternProperties', pattern),
    schema,
  }));
  const checkAdditional = createFallbackCheck(reader, 'additionalProperties');
  if (properties.size + patterns.length === 0 && !checkAdditional) return;
  addMemberCheck(reader, (member, evaluation, evaluated) => {
    const key = getMemberKey(member);
    const propertySchema = properties.get(key);
    let isDeclared = propertySchema !== undefined;
    let isValid = !propertySchema || evaluation.validate(propertySchema, member, undefined);
    for (const { regex, schema } of patterns) {
      if (!regex.test(key)) continue;
      isDeclared = true;
      if (!evaluation.validate(schema, member, undefined)) isValid = false;
    }
    if (evaluated && (isDeclared || checkAdditional)) evaluated[member.index] = 1;
    return isDeclared || !checkAdditional
      ? isValid
      : checkAdditional(member, evaluation, undefined);
  });
}

function compileUnevaluatedProperties(reader: KeywordReader): void {
  const checkUnevaluated = createFallbackCheck(reader, 'unevaluatedProperties');
  if (!checkUnevaluated) return;
  reader.node.tracksEvaluated[OBJECT] = true;
  addMemberCheck(
    reader,
    (member, evaluation, evaluated) =>
      evaluated?.[member.index] === 1 || checkUnevaluated(member, evaluation, undefined),
  );
}

/** Call this after the applicators are compiled, because `unevaluatedProperties` must run last. */
export function compileObjectKeywords(reader: KeywordReader): void {
  reader.addSizeChecks(OBJECT, 'Properties', 'properties', countProperties);
  compileRequired(reader);
  compilePropertyNames(reader);
  compileDependencies(reader);
  compileProperties(reader);
  compileUnevaluatedProperties(reader);
}
