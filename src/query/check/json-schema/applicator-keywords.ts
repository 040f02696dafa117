/** The keywords that apply other schemas to the same instance: references and combinators. */
import type { KeywordReader } from './keyword-reader.ts';
import { RECURSIVE_ANCHOR } from './schema-drafts.ts';
import type { SchemaNode } from './schema-evaluation.ts';

export function compileReference(reader: KeywordReader): void {
  const reference = reader.getString('$ref');
  if (reference === undefined) return;
  let target: SchemaNode;
  reader.linker.addReference(reference, reader.node.location, (resolvedTarget) => {
    target = resolvedTarget;
    reader.node.branches.push(target);
  });
  reader.addCheck((instance, evaluation, evaluated) =>
    evaluation.validateReference(target, instance, evaluated),
  );
}

/**
 * If the static target is a dynamic anchor, the outermost resource in the dynamic scope that has
 * the same anchor supplies the target.
 */
function compileDynamicReference(reader: KeywordReader, keyword: string): void {
  const reference = reader.getString(keyword);
  if (reference === undefined) return;
  let staticTarget: SchemaNode;
  let anchor: string | undefined;
  reader.linker.addReference(reference, reader.node.location, (target, fragment) => {
    const name = keyword === '$recursiveRef' ? RECURSIVE_ANCHOR : fragment;
    staticTarget = target;
    if (target.location.resource.dynamicAnchors.get(name) === target.location) anchor = name;
  });
  reader.addCheck((instance, evaluation, evaluated) => {
    const name = anchor;
    const dynamicTarget =
      name === undefined
        ? undefined
        : evaluation.dynamicScope.find((anchors) => anchors.has(name))?.get(name);
    return evaluation.validateReference(dynamicTarget ?? staticTarget, instance, evaluated);
  });
}

function getBranches(reader: KeywordReader, keyword: string): SchemaNode[] | undefined {
  const branches = reader.getSchemaArray(keyword);
  if (branches?.length === 0) throw reader.createError(keyword, 'a non-empty array');
  for (const branch of branches ?? []) reader.node.branches.push(branch);
  return branches;
}

/** If no branch is valid, the violations of all branches are reported too. */
function compileAlternatives(reader: KeywordReader, keyword: 'anyOf' | 'oneOf'): void {
  const branches = getBranches(reader, keyword);
  if (!branches) return;
  const isExclusive = keyword === 'oneOf';
  const location = reader.locateKeyword(keyword);
  const message = `must match ${isExclusive ? 'exactly one' : 'a'} schema in ${keyword}`;
  reader.addCheck((instance, evaluation, evaluated) => {
    let validCount = 0;
    for (const branch of branches) {
      if (evaluation.test(branch, instance, evaluated)) validCount++;
      if (isExclusive ? validCount > 1 : validCount > 0 && !evaluated) break;
    }
    if (isExclusive ? validCount === 1 : validCount > 0) return true;
    if (validCount === 0 && evaluation.isReporting)
      for (const branch of branches) evaluation.validate(branch, instance, undefined);
    return evaluation.fail(location, message);
  });
}

function compileNegation(reader: KeywordReader): void {
  const schema = reader.getSchema('not');
  if (!schema) return;
  const location = reader.locateKeyword('not');
  reader.addCheck(
    (instance, evaluation) =>
      !evaluation.test(schema, instance, undefined) ||
      evaluation.fail(location, 'must NOT be valid'),
  );
}

function compileConditional(reader: KeywordReader): void {
  const condition = reader.getSchema('if');
  if (!condition) return;
  const [thenSchema, elseSchema] = [reader.getSchema('then'), reader.getSchema('else')];
  const location = reader.locateKeyword('if');
  reader.addCheck((instance, evaluation, evaluated) => {
    const isConditionValid = evaluation.test(condition, instance, evaluated);
    const schema = isConditionValid ? thenSchema : elseSchema;
    return (
      !schema ||
      evaluation.validate(schema, instance, evaluated) ||
      evaluation.fail(location, `must match "${isConditionValid ? 'then' : 'else'}" schema`)
    );
  });
}

export function compileApplicatorKeywords(reader: KeywordReader): void {
  compileReference(reader);
  compileDynamicReference(reader, '$dynamicRef');
  compileDynamicReference(reader, '$recursiveRef');
  compileNegation(reader);
  compileAlternatives(reader, 'anyOf');
  compileAlternatives(reader, 'oneOf');
  for (const branch of getBranches(reader, 'allOf') ?? []) {
    reader.addCheck((instance, evaluation, evaluated) =>
      evaluation.validate(branch, instance, evaluated),
    );
  }
  compileConditional(reader);
}
