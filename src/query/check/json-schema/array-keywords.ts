/** The keywords for arrays. */
import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { ARRAY } from '../../../engine/kernels/tape.ts';
import type { KeywordReader } from './keyword-reader.ts';
import type { Evaluation, SchemaNode } from './schema-evaluation.ts';
import { findDuplicateItems } from './unique-items.ts';

/** Validates each item before `endIndex` against the schema that `getSchema` returns, if any. */
function validateItems(
  array: Cursor,
  evaluation: Evaluation,
  endIndex: number,
  getSchema: (index: number) => SchemaNode | undefined,
): boolean {
  if (endIndex === 0 || !array.gotoFirstChild()) return true;
  let isValid = true;
  do {
    const schema = getSchema(array.index);
    if (schema && !evaluation.validate(schema, array, undefined)) isValid = false;
  } while (
    (isValid || evaluation.isReporting) &&
    array.index + 1 < endIndex &&
    array.gotoNextSibling()
  );
  array.gotoParent();
  return isValid;
}

function compileItems(reader: KeywordReader): void {
  const isTupleForm = reader.draft < 2020 && Array.isArray(reader.getValue('items'));
  const prefix = reader.getSchemaArray(isTupleForm ? 'items' : 'prefixItems') ?? [];
  const restKeyword = isTupleForm ? 'additionalItems' : 'items';
  const rest = reader.getSchema(restKeyword);
  if (prefix.length === 0 && !rest) return;
  // A tuple that is too long is one violation, on the array.
  const isClosed = prefix.length > 0 && rest?.location.value === false;
  const location = reader.locateKeyword(restKeyword);
  const message = `must NOT have more than ${prefix.length} items`;
  const getSchema = (index: number): SchemaNode | undefined =>
    index < prefix.length ? prefix[index] : rest;
  reader.addTypeCheck(ARRAY, (array, evaluation, evaluated) => {
    const { length } = array;
    evaluated?.fill(1, 0, rest ? length : prefix.length);
    const hasValidLength =
      !isClosed || length <= prefix.length || evaluation.fail(location, message);
    const endIndex = rest && !isClosed ? length : prefix.length;
    return validateItems(array, evaluation, endIndex, getSchema) && hasValidLength;
  });
}

function compileContains(reader: KeywordReader): void {
  const schema = reader.getSchema('contains');
  if (!schema) return;
  const minCount = reader.getCount('minContains') ?? 1;
  const maxCount = reader.getCount('maxContains');
  const marksEvaluated = reader.draft >= 2020;
  const location = reader.locateKeyword('contains');
  const upperBound = maxCount === undefined ? '' : ` and no more than ${maxCount}`;
  const message = `must contain at least ${minCount}${upperBound} valid item(s)`;
  reader.addTypeCheck(ARRAY, (array, evaluation, allEvaluated) => {
    const evaluated = marksEvaluated ? allEvaluated : undefined;
    const sufficientCount = evaluated || maxCount !== undefined ? array.length : minCount;
    let count = 0;
    if (array.gotoFirstChild()) {
      do {
        if (!evaluation.test(schema, array, undefined)) continue;
        count++;
        if (evaluated) evaluated[array.index] = 1;
      } while (count < sufficientCount && array.gotoNextSibling());
      array.gotoParent();
    }
    if (count >= minCount && count <= (maxCount ?? count)) return true;
    evaluation.fail(location, message);
    if (count < minCount && evaluation.isReporting)
      validateItems(array, evaluation, array.length, () => schema);
    return false;
  });
}

function compileUniqueItems(reader: KeywordReader): void {
  if (!reader.getBoolean('uniqueItems')) return;
  const location = reader.locateKeyword('uniqueItems');
  reader.addTypeCheck(ARRAY, (array, evaluation) => {
    const indexes = findDuplicateItems(array, () => evaluation.countStep());
    if (!indexes) return true;
    const message = `must NOT have duplicate items (items ## ${indexes.join(' and ')} are identical)`;
    return evaluation.fail(location, message);
  });
}

function compileUnevaluatedItems(reader: KeywordReader): void {
  const schema = reader.getSchema('unevaluatedItems');
  if (!schema) return;
  const location = reader.locateKeyword('unevaluatedItems');
  reader.node.tracksEvaluated[ARRAY] = true;
  reader.addTypeCheck(ARRAY, (array, evaluation, evaluated) => {
    const firstIndex = evaluated?.indexOf(0) ?? -1;
    if (firstIndex < 0) return true;
    if (schema.location.value === false) {
      const message = `must NOT have unevaluated items (the first has index ${firstIndex})`;
      return evaluation.fail(location, message);
    }
    return validateItems(array, evaluation, array.length, (index) =>
      evaluated?.[index] ? undefined : schema,
    );
  });
}

/** Call this after the applicators are compiled, because `unevaluatedItems` must run last. */
export function compileArrayKeywords(reader: KeywordReader): void {
  reader.addSizeChecks(ARRAY, 'Items', 'items', (array) => array.length);
  compileUniqueItems(reader);
  compileItems(reader);
  compileContains(reader);
  compileUnevaluatedItems(reader);
}
