/**
 * Splits an expression over an array into aggregates, which read the array's records in one pass,
 * and a residual expression over their results.
 */
import type { Expression } from '../syntax/syntax-tree.ts';
import { type Aggregate, type FieldSet, HOST_FUNCTIONS, type Reducer } from './plan.ts';
import {
  createCall,
  createExpression,
  createNumber,
  getInteger,
  IDENTITY,
  ITERATE,
  joinStages,
  listNames,
  splitStages,
  transformOperands,
} from './stages.ts';
import { findUsedFields } from './used-fields.ts';

/** Builtins whose arguments are all evaluated on the input, which they use in no other way. */
const GENERATOR_CONSUMERS = new Set([
  'first/1',
  'last/1',
  'nth/2',
  'limit/2',
  'skip/2',
  'isempty/1',
  'add/1',
  'empty/0',
]);

function getSignature(stage: Expression | undefined): string {
  return stage?.type === 'call' ? `${stage.name}/${stage.args.length}` : (stage?.type ?? '');
}

function getArgument(stage: Expression, index: number): Expression {
  return (stage.type === 'call' && stage.args.at(index)) || IDENTITY;
}

/** Returns the stages after `.[]` if `expression` starts with it. */
function getIterationStages(expression: Expression | undefined): Expression[] | undefined {
  const [first, ...rest] = expression ? splitStages(expression) : [];
  return first?.type === 'iterate' ? rest : undefined;
}

/** Returns the stages of `f` if `stage` is `map(f)` or `[.[] | f]`. */
function getMappingStages(stage: Expression | undefined): Expression[] | undefined {
  if (stage?.type === 'array') return getIterationStages(stage.body);
  return stage && getSignature(stage) === 'map/1' ? splitStages(getArgument(stage, 0)) : undefined;
}

/** Returns how many items `stage` reads from the start of an array or, negated, from its end. */
function getReadCount(stage: Expression | undefined): number | undefined {
  if (stage?.type === 'index') {
    const index = getInteger(stage.key);
    return index !== undefined && index >= 0 ? index + 1 : index;
  }
  if (stage?.type === 'slice') {
    const [from, to] = [stage.from ? getInteger(stage.from) : 0, getInteger(stage.to)];
    if (from === undefined) return undefined;
    if (from < 0) return stage.to ? undefined : from;
    return to !== undefined && to > 0 ? to : undefined;
  }
  const signature = getSignature(stage);
  if (signature === 'first/0' || signature === 'last/0') return signature === 'first/0' ? 1 : -1;
  if (!stage || signature !== 'limit/2' || getIterationStages(getArgument(stage, 1))?.length !== 0)
    return undefined;
  const count = getInteger(getArgument(stage, 0));
  return count !== undefined && count > 0 ? count : undefined;
}

/** Returns a reducer that keeps the records on which `stages` gives the same result as on all. */
function findSubsequenceReducer([stage, ...rest]: Expression[]): Reducer | undefined {
  const signature = getSignature(stage);
  const key = getArgument(stage, -1);
  if (/^(min|max)(\/0|_by\/1)$/.test(signature)) {
    const isMin = signature.startsWith('min');
    return {
      type: 'top',
      key,
      count: 1,
      extreme: isMin ? 'min' : 'max',
      tie: isMin ? 'first' : 'last',
    };
  }
  if (signature === 'top/2') {
    const count = getInteger(getArgument(stage, 0)) ?? 0;
    return count > 0 ? { type: 'top', key, count, extreme: 'max', tie: 'first' } : undefined;
  }
  if (/^(any|all)\/[01]$/.test(signature))
    return { type: 'find', condition: key, expected: signature.startsWith('any') };
  if (signature === 'sort/0' || signature === 'sort_by/1') {
    const isReversed = getSignature(rest[0]) === 'reverse/0';
    const readCount = getReadCount(rest[isReversed ? 1 : 0]);
    if (readCount === undefined) return undefined;
    const isMin = readCount > 0 !== isReversed;
    const count = Math.abs(readCount);
    return {
      type: 'top',
      key,
      count,
      extreme: isMin ? 'min' : 'max',
      tie: isMin ? 'first' : 'last',
    };
  }
  const readCount = getReadCount(stage);
  return readCount === undefined
    ? undefined
    : { type: readCount > 0 ? 'first' : 'last', count: Math.abs(readCount) };
}

/** Collects the aggregates of one array: the input of a planned expression, or one group. */
export class Decomposer {
  readonly aggregates: Aggregate[] = [];

  constructor(
    /** The variable that has the aggregates' results. */
    readonly resultsName: string,

    /** The variable that has the array, unless this is a group, which is never materialized. */
    private readonly arrayName: string | undefined,
    readonly retainedFields = new Map<Aggregate, FieldSet>(),
    /** Variables that the residual expression binds, which do not exist yet. */
    private boundNames: readonly string[] = [],
  ) {}

  /**
   * Returns the residual of `expression`, whose input is the array with `mapping` applied to each
   * record. Returns undefined if it needs the whole array.
   */
  decompose(expression: Expression, mapping: readonly Expression[] = []): Expression | undefined {
    const stages = splitStages(expression);
    const fullMapping = [...mapping];
    for (let next = getMappingStages(stages[0]); next; next = getMappingStages(stages[0])) {
      fullMapping.push(...next);
      stages.shift();
    }
    const aggregateCount = this.aggregates.length;
    const residual = stages.length > 0 ? this.decomposeStages(stages, fullMapping) : undefined;
    if (residual) return residual;
    this.aggregates.length = aggregateCount;
    // An operand shares its parent's mapping, which the parent collects only once.
    return fullMapping.length > mapping.length
      ? this.addAggregate(fullMapping, { type: 'collect' }, stages)
      : undefined;
  }

  private decomposeStages(stages: Expression[], mapping: Expression[]): Expression | undefined {
    const [stage, ...rest] = stages;
    const signature = getSignature(stage);
    const key = getArgument(stage, 0);
    if (signature === 'length/0') return this.addAggregate(mapping, { type: 'count' }, rest);
    if (signature === 'add/0') return this.addAggregate(mapping, { type: 'sum' }, rest);
    const summands = signature === 'add/1' ? getIterationStages(key) : undefined;
    if (summands) return this.addAggregate([...mapping, ...summands], { type: 'sum' }, rest);
    if (signature === 'unique/0' || signature === 'unique_by/1') {
      const groupStages = [createCall('map', createCall('first')), ...rest];
      return this.decomposeGroups(key, groupStages, mapping);
    }
    if (signature === 'group_by/1') return this.decomposeGroups(key, rest, mapping);
    if (signature === 'count_by/1') return this.decomposeCounts(key, rest, mapping);
    const reducer = findSubsequenceReducer(stages);
    if (reducer) return this.addAggregate(mapping, reducer, stages);
    const firstStageResidual =
      stage.type === 'iterate'
        ? this.iterateRecords(mapping)
        : this.decomposeOperands(stage, mapping);
    return firstStageResidual && joinStages([firstStageResidual, ...rest]);
  }

  private iterateRecords(mapping: Expression[]): Expression | undefined {
    // `map` applies its argument to every record, even if a consumer stops early.
    if (this.arrayName === undefined || mapping.length > 0) return undefined;
    const array = createExpression({ type: 'variable', name: this.arrayName });
    return joinStages([array, createCall(HOST_FUNCTIONS.iterate)]);
  }

  private decomposeOperands(stage: Expression, mapping: Expression[]): Expression | undefined {
    const { boundNames } = this;
    if (stage.type === 'bind')
      this.boundNames = [...boundNames, ...listNames(stage.patterns, 'variable')];
    try {
      if (stage.type !== 'call')
        return transformOperands(stage, (operand) => this.decompose(operand, mapping));
      const signature = getSignature(stage);
      const operandCount = /^(any|all)\/2$/.test(signature) ? 1 : stage.args.length;
      if (operandCount === stage.args.length && !GENERATOR_CONSUMERS.has(signature))
        return undefined;
      const args = stage.args.map((argument, index) =>
        index < operandCount ? this.decompose(argument, mapping) : argument,
      );
      return args.every((argument) => argument !== undefined) ? { ...stage, args } : undefined;
    } finally {
      this.boundNames = boundNames;
    }
  }

  /** `stages` follow `group_by(key)`. */
  private decomposeGroups(
    key: Expression,
    stages: Expression[],
    mapping: Expression[],
  ): Expression | undefined {
    const [stage, ...rest] = stages;
    const { resultsName, retainedFields, boundNames } = this;
    const group = new Decomposer(`${resultsName}#`, undefined, retainedFields, boundNames);
    const reducer: Reducer = { type: 'group', key, aggregates: group.aggregates };
    if (getSignature(stage) === 'length/0') return this.addAggregate(mapping, reducer, stages);
    const groupStages = stage?.type === 'iterate' ? rest : getMappingStages(stage);
    const body = groupStages && group.decompose(joinStages(groupStages));
    if (!body) return undefined;
    const patterns = [{ type: 'variable', name: group.resultsName }] as const;
    const residual = createExpression({
      type: 'bind',
      source: IDENTITY,
      patterns: [...patterns],
      body,
    });
    return this.addAggregate(
      mapping,
      reducer,
      stage.type === 'iterate' ? [ITERATE, residual] : [createCall('map', residual), ...rest],
    );
  }

  private decomposeCounts(
    key: Expression,
    rest: Expression[],
    mapping: Expression[],
  ): Expression | undefined {
    const aggregates: Aggregate[] = [{ mapping: undefined, reducer: { type: 'count' } }];
    const getResult = (index: number): Expression =>
      createCall(HOST_FUNCTIONS.result, createNumber(index));
    const createKey = (value: string): Expression => createExpression({ type: 'literal', value });
    const entries = [
      { key: createKey('value'), value: joinStages([getResult(1), ITERATE]) },
      { key: createKey('count'), value: getResult(0) },
    ];
    const sortGroups = createCall(
      'sort_by',
      createExpression({ type: 'negate', operand: getResult(0) }),
    );
    const createEntries = createCall('map', createExpression({ type: 'object', entries }));
    const reducer: Reducer = { type: 'group', key: IDENTITY, aggregates };
    return this.addAggregate([...mapping, key], reducer, [sortGroups, createEntries, ...rest]);
  }

  /** Returns the expression that applies `stages` to the result of a new aggregate. */
  private addAggregate(
    mapping: Expression[],
    reducer: Reducer,
    stages: Expression[],
  ): Expression | undefined {
    const aggregate = { mapping: mapping.length > 0 ? joinStages(mapping) : undefined, reducer };
    // A label is not in scope on a worker, and neither is a variable that is bound later.
    const isUnavailable = (name: string): boolean => this.boundNames.includes(name);
    if (
      listNames(aggregate, 'variable').some(isUnavailable) ||
      listNames(aggregate, 'break').length > 0
    )
      return undefined;
    const isOneRecord =
      stages[0]?.type === 'index' ||
      /^(first\/0|last\/0|m(in|ax)_by\/1)$/.test(getSignature(stages[0]));
    if (
      isOneRecord &&
      (reducer.type === 'first' || reducer.type === 'last' || reducer.type === 'top')
    ) {
      this.retainedFields.set(aggregate, findUsedFields(joinStages(stages.slice(1)), undefined));
    }
    const results = createExpression({ type: 'variable', name: this.resultsName });
    const index = createNumber(this.aggregates.push(aggregate) - 1);
    return joinStages([results, createCall(HOST_FUNCTIONS.result, index), ...stages]);
  }
}
