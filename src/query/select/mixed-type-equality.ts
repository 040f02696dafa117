/**
 * Detects `.qty == 12` on a field of numeric strings, and `.status == "500"` on a field of numbers. They
 * are always false, which the caller could not distinguish from an empty result.
 */
import { Fault } from '../../errors.ts';
import { getTypeName } from '../../language/runtime/coercion.ts';
import type { PathSegment, SelectorPlan } from '../../language/selector/selector-stages.ts';
import type { Source } from '../../source/source.ts';
import type { Value } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import { hasCandidate, ReferencedPaths } from './missing-fields.ts';

const LITERAL_PATTERNS: Record<string, RegExp> = {
  number: /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/,
  boolean: /^(?:true|false)$/,
};

/** Returns the type that `constant` would have with its quotes added or removed. */
function getConfusableType(constant: Value): string | undefined {
  if (typeof constant !== 'string')
    return getTypeName(constant) in LITERAL_PATTERNS ? 'string' : undefined;
  return Object.keys(LITERAL_PATTERNS).find((type) => LITERAL_PATTERNS[type].test(constant));
}

async function hasOnlyType(
  source: Source,
  plan: SelectorPlan,
  path: PathSegment[],
  actualType: string,
  expectedType: string,
): Promise<boolean> {
  if (source.format.hasOnlyStrings) return actualType === 'string';
  const isActualType =
    actualType === 'string'
      ? `type == "string" and test(${JSON.stringify(LITERAL_PATTERNS[expectedType].source)})`
      : `type == "${actualType}"`;
  return (
    !(await hasCandidate(source, plan, path, `type == "${expectedType}"`)) &&
    hasCandidate(source, plan, path, isActualType)
  );
}

export async function rejectMixedTypeEquality(source: Source, plan: SelectorPlan): Promise<void> {
  for (const { path, constant } of new ReferencedPaths(plan.stages).equalityTests) {
    const type = getConfusableType(constant);
    if (!type || !(await hasOnlyType(source, plan, path, type, getTypeName(constant)))) continue;
    const json = stringifyValue(constant);
    const cause = source.format.hasOnlyStrings
      ? `every value in ${source.format.name} is a string`
      : `the compared field has ${type}s and no ${getTypeName(constant)}`;
    const [alternative, conversion] =
      type === 'string' ? [`"${json}"`, ', or convert with (.field | tonumber)'] : [constant, ''];
    throw new Fault({
      kind: 'usage',
      code: 'mixed_types',
      message: `${source.file}: ${cause}, so none equals ${json}. Compare with ${alternative}${conversion}.`,
      facts: { ...source.metadata, path: plan.text },
    });
  }
}
