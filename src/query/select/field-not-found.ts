import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatStep } from '../../engine/cursor/path.ts';
import { ARRAY, OBJECT } from '../../engine/kernels/tape.ts';
import { Fault } from '../../errors.ts';
import type {
  PathSegment,
  SelectorPlan,
  StepStage,
} from '../../language/selector/selector-stages.ts';
import type { Source } from '../../source/source.ts';
import { findSimilarKeys, getNearestNodeInfo, iterateKeys } from '../not-found.ts';
import { createMatcher } from './match-jobs.ts';
import type { MissingField } from './missing-fields.ts';

const MAX_SAMPLED_CANDIDATE_COUNT = 20_000;
const MAX_SAMPLED_KEY_COUNT = 20_000;

/**
 * Returns the keys of the first candidates of `stages`, and the candidate to report: the first
 * object, or else the first node.
 */
function sampleKeys(
  source: Source,
  plan: SelectorPlan,
  stages: PathSegment[],
): { keys: string[]; nearest: Cursor } {
  const matcher = createMatcher(source, { ...plan, stages });
  const { cursor } = matcher;
  const keys = new Set<string>();
  const nearest = source.createCursor();
  for (
    let candidateCount = 0;
    candidateCount < MAX_SAMPLED_CANDIDATE_COUNT && matcher.advanceWithoutPause();
    candidateCount++
  ) {
    if (candidateCount === 0 || (nearest.type !== OBJECT && cursor.type === OBJECT))
      nearest.seek(cursor.getIndexPath());
    for (const key of iterateKeys(cursor, MAX_SAMPLED_KEY_COUNT)) keys.add(key);
    if (keys.size >= MAX_SAMPLED_KEY_COUNT) break;
  }
  return { keys: [...keys], nearest };
}

/**
 * Returns the start of the `select()` or `{}` that contains the text offset `offset`, if the nodes
 * at `prefix` are the input of that stage, so that the whole stage belongs inside an iteration.
 */
function findEnclosingStageStart(
  { stages, projection }: SelectorPlan,
  prefix: PathSegment[],
  offset: number,
): number | undefined {
  let segmentCount = 0;
  for (const stage of projection ? [...stages, projection] : stages) {
    if (stage.type !== 'filter' && stage.type !== 'projection') segmentCount++;
    else if (segmentCount === prefix.length && (stage.start ?? offset) < offset) return stage.start;
  }
  return undefined;
}

function suggestSelectors(
  source: Source,
  plan: SelectorPlan,
  prefix: PathSegment[],
  step: StepStage,
  keys: string[],
): string[] {
  const { text } = plan;
  const { key = '', span } = step;
  const stepText = text.slice(...span);
  const replaceStep = (replacement: string): string =>
    text.slice(0, span[0]) + replacement + text.slice(span[1]);
  // The projection shorthand `{name}` has no leading dot.
  const isShorthandField = !/^[.[]/.test(stepText);
  const suggestions = findSimilarKeys(key, keys).map((similarKey) =>
    replaceStep(formatStep(similarKey).slice(isShorthandField ? 1 : 0)),
  );
  if (suggestions.length > 0) return suggestions;
  // An XML element that occurs once is not an array, so `[]` iterated over its members.
  const followsIteration =
    prefix.at(-1)?.type === 'iterate' && text.slice(0, span[0]).endsWith('[]');
  if (followsIteration && sampleKeys(source, plan, prefix.slice(0, -1)).keys.includes(key)) {
    return [text.slice(0, span[0] - 2).replace(/\.$/, '') + text.slice(span[0])];
  }
  const itemKeys = sampleKeys(source, plan, [
    ...prefix,
    { type: 'iterate', slice: [0, undefined] },
  ]).keys;
  if (!itemKeys.includes(key)) return [];
  const stageStart = findEnclosingStageStart(plan, prefix, span[0]);
  if (stageStart !== undefined)
    return [`${text.slice(0, stageStart)}.[] | ${text.slice(stageStart)}`];
  const dot = /[\w\]"?]$/.test(text.slice(0, span[0])) ? '' : '.';
  return [replaceStep(`${dot}[]${stepText}`)];
}

/**
 * `option` names the input that contains `plan.text`. The error has a retry if there is one
 * suggestion and `isResolvable` accepts it.
 */
export async function createFieldNotFoundError(
  source: Source,
  plan: SelectorPlan,
  { prefix, segment }: MissingField,
  option: 'path' | 'by',
  isResolvable: (text: string) => Promise<boolean>,
): Promise<Fault> {
  const { keys, nearest } = sampleKeys(source, plan, prefix);
  const nearestNodeInfo = getNearestNodeInfo(source, nearest);
  const isKey = segment.type === 'step' && segment.key !== undefined;
  const suggestions = isKey ? suggestSelectors(source, plan, prefix, segment, keys) : [];
  const requirement = isKey ? `has a key ${JSON.stringify(segment.key)}` : 'has items';
  const { path, kind } = nearestNodeInfo.nearest;
  const article = nearest.type >= ARRAY ? 'an ' : kind === 'null' ? '' : 'a ';
  const example = isKey && nearest.type === OBJECT ? '' : ` (${path} is ${article}${kind})`;
  const suggestionHint = suggestions.length > 0 ? ` Did you mean ${suggestions.join(' or ')}?` : '';
  const hasArithmeticOperator = isKey && /^\.[^"]*[+/%]/.test(plan.text.slice(...segment.span));
  const arithmeticHint = hasArithmeticOperator ? ' Arithmetic requires `query`.' : '';
  const canRetry = suggestions.length === 1 && (await isResolvable(suggestions[0]));
  return new Fault({
    kind: 'not_found',
    code: 'not_found',
    message: `${source.file}: no candidate in ${plan.text} ${requirement}${example}.${suggestionHint || arithmeticHint}`,
    facts: { ...source.metadata, path: plan.text, ...nearestNodeInfo, suggestions },
    correction: canRetry ? { [option]: suggestions[0] } : undefined,
  });
}
