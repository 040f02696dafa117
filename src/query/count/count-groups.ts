import { RawJson } from 'bifocal/kit';
import { parseValueExpression } from '../../language/selector/parse-selector.ts';
import type { SelectorPlan } from '../../language/selector/selector-stages.ts';
import type { Expression } from '../../language/syntax/syntax-tree.ts';
import type { Source } from '../../source/source.ts';
import { MAX_STRING_LENGTH, parseScalar, type Scalar } from '../entry.ts';
import { Page, type PageInfo, type PageOptions } from '../page.ts';
import { findMissingField } from '../select/missing-fields.ts';
import { countMatchGroups } from './match-counter.ts';
import { isParquetColumn } from './parquet-column.ts';

export interface Group {
  /** An array or object is `RawJson`, or a string with a prefix of its JSON if `truncated`. */
  value: Scalar;
  count: number;
  truncated?: true;
}

export interface GroupedCount extends PageInfo {
  count: number;
  groups: Group[];
}

function createGroup(json: string, count: number): Group {
  const characters = [...(json.startsWith('"') ? JSON.parse(json) : json)];
  if (characters.length > MAX_STRING_LENGTH) {
    return { value: characters.slice(0, MAX_STRING_LENGTH).join(''), count, truncated: true };
  }
  return { value: /^[[{]/.test(json) ? new RawJson(json) : parseScalar(json), count };
}

async function parseGroupExpression(
  source: Source,
  plan: SelectorPlan,
  by: string,
): Promise<Expression> {
  const { text, expression } = parseValueExpression(by);
  const isRowPlan =
    plan.startIndexPath.length === 0 &&
    plan.stages.length === 1 &&
    plan.stages[0].type === 'iterate';
  if (isRowPlan && isParquetColumn(source, by)) return expression;
  const missing = await findMissingField(source, plan, expression);
  if (!missing) return expression;
  const { createFieldNotFoundError } = await import('../select/field-not-found.ts');
  const isValidExpression = async (candidate: string): Promise<boolean> =>
    !(await findMissingField(source, plan, parseValueExpression(candidate).expression));
  throw await createFieldNotFoundError(source, { ...plan, text }, missing, 'by', isValidExpression);
}

/**
 * Groups the matches of `plan` by the expression `by`. Sorts by descending count, then by first
 * occurrence.
 */
export async function countGroups(
  source: Source,
  plan: SelectorPlan,
  by: string,
  options: PageOptions,
): Promise<GroupedCount> {
  const expression = await parseGroupExpression(source, plan, by);
  const { count, groups } = await countMatchGroups(source, plan, expression);
  const sortedGroups = [...groups].sort((left, right) => right[1] - left[1]);
  const page = new Page<Group>(options);
  for (const [json, groupCount] of sortedGroups.slice(page.offset)) {
    if (page.isFull) break;
    page.add(createGroup(json, groupCount));
  }
  return { count, groups: page.items, ...page.getInfo(groups.size) };
}
