import { Fault } from '../../errors.ts';
import { parseSelector } from '../../language/selector/parse-selector.ts';
import { type Stage, type StepStage, toPathStep } from '../../language/selector/selector-stages.ts';
import type { Source } from '../../source/source.ts';
import { createNodeSelection, resolvePath, type Selection } from '../selection.ts';
import { createMatcher } from './match-jobs.ts';
import { findMissingField } from './missing-fields.ts';
import { rejectMixedTypeEquality } from './mixed-type-equality.ts';

function isPlainStep(stage: Stage): stage is StepStage {
  return stage.type === 'step' && !stage.isOptional;
}

/** Checks the input of each `[]` or slice that directly follows a key, as in `.r.d[]`. */
async function rejectSingleElements(source: Source, { plan }: Selection): Promise<void> {
  const { rejectSingleElement } = await import('../../formats/xml/single-element.ts');
  const { text, stages } = parseSelector(plan.text);
  for (const [index, stage] of stages.entries()) {
    if (stage.type !== 'step' || stages[index + 1]?.type !== 'iterate') continue;
    if (!/^[\s?.]*\[/.test(text.slice(stage.span[1]))) continue;
    const matcher = createMatcher(source, {
      ...plan,
      startIndexPath: [],
      stages: stages.slice(0, index + 1),
    });
    while (matcher.advanceWithoutPause())
      rejectSingleElement(matcher.cursor, source.metadata, source.settings);
  }
}

/** Parses `path` and resolves its leading steps once through the index, as for a plain path. */
async function planSelector(source: Source, path: string): Promise<Selection> {
  const selector = parseSelector(path);
  const { text, stages } = selector;
  const firstNonStepIndex = stages.findIndex((stage) => !isPlainStep(stage));
  const leadingSteps = stages
    .slice(0, firstNonStepIndex < 0 ? undefined : firstNonStepIndex)
    .filter(isPlainStep);
  const remainingText = text.slice(leadingSteps.at(-1)?.span[1]);
  const cursor = await resolvePath(source, leadingSteps.map(toPathStep), path, remainingText);
  const startSelection = createNodeSelection(source, cursor);
  const plan = { ...startSelection.plan, ...selector, stages: stages.slice(leadingSteps.length) };
  if (firstNonStepIndex < 0) return { ...startSelection, plan };
  return {
    isSingle: false,
    path: text,
    cursor,
    plan,
    createIterator: () => createMatcher(source, plan),
  };
}

/** Returns true if every field that the selector `path` references exists. */
async function isResolvable(source: Source, path: string): Promise<boolean> {
  return !(await findMissingField(source, (await planSelector(source, path)).plan));
}

/** Removes `correction` from `error` if the suggested selector also references a missing field. */
async function removeInvalidCorrection(source: Source, error: unknown): Promise<unknown> {
  if (!(error instanceof Fault) || !error.init.correction?.path) return error;
  const isValid = await isResolvable(source, String(error.init.correction.path));
  return isValid ? error : error.withDetails({ correction: undefined });
}

export async function resolveSelector(source: Source, path: string): Promise<Selection> {
  const selection = await planSelector(source, path).catch(async (error) => {
    throw await removeInvalidCorrection(source, error);
  });
  if (source.format.name === 'xml') await rejectSingleElements(source, selection);
  const missing = await findMissingField(source, selection.plan);
  if (!missing) {
    await rejectMixedTypeEquality(source, selection.plan);
    return selection;
  }
  const { createFieldNotFoundError } = await import('./field-not-found.ts');
  throw await createFieldNotFoundError(source, selection.plan, missing, 'path', (text) =>
    isResolvable(source, text),
  );
}
