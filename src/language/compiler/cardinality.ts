/** Infers how many outputs a term can have, which selects the code that is generated for it. */

import type { Binding, FunctionDefinition, Term } from './term.ts';

export const EXACTLY_ONE = 0;
export const AT_MOST_ONE = 1;
export const MANY = 2;

/** The cardinality is the maximum of `level` and those of the arguments for `parameters`. */
export interface Cardinality {
  level: number;
  parameters: Binding[];
}

const [SINGLE, OPTIONAL, UNBOUNDED] = [EXACTLY_ONE, AT_MOST_ONE, MANY].map(
  (level): Cardinality => ({ level, parameters: [] }),
);

function combineCardinalities(parts: Cardinality[]): Cardinality {
  return parts.reduce((left, right) => {
    if (left === SINGLE || right === UNBOUNDED) return right;
    if (right === SINGLE || left === UNBOUNDED) return left;
    return {
      level: Math.max(left.level, right.level),
      parameters: [...new Set([...left.parameters, ...right.parameters])],
    };
  }, SINGLE);
}

export class CardinalityAnalysis {
  private readonly summaries = new Map<FunctionDefinition, Cardinality>();
  private readonly cache = new Map<Term, Cardinality>();

  /** Computes the least fixed point over `definitions`, which may be recursive. */
  constructor(definitions: readonly FunctionDefinition[]) {
    for (let hasChanged = true; hasChanged; ) {
      hasChanged = false;
      this.cache.clear();
      for (const definition of definitions) {
        const previous = this.summaries.get(definition) ?? SINGLE;
        const next = combineCardinalities([previous, this.analyzeTerm(definition.body)]);
        hasChanged ||=
          next.level !== previous.level || next.parameters.length !== previous.parameters.length;
        this.summaries.set(definition, next);
      }
    }
  }

  analyzeTerm(term: Term): Cardinality {
    const cardinality = this.cache.get(term) ?? this.inferCardinality(term);
    this.cache.set(term, cardinality);
    return cardinality;
  }

  private combineTerms(base: Cardinality, terms: Term[]): Cardinality {
    return combineCardinalities([base, ...terms.map((term) => this.analyzeTerm(term))]);
  }

  private inferCardinality(term: Term): Cardinality {
    switch (term.type) {
      case 'identity':
      case 'constant':
      case 'variable':
      case 'array':
      case 'update':
      case 'delete':
        return SINGLE;
      case 'first':
      case 'break':
        return OPTIONAL;
      case 'descend':
      case 'iterate':
      case 'range':
        return UNBOUNDED;
      case 'parameter':
        return { level: EXACTLY_ONE, parameters: [term.binding] };
      case 'native': {
        const { outputs } = term.native;
        return outputs === 'many'
          ? UNBOUNDED
          : this.combineTerms(outputs ? OPTIONAL : SINGLE, term.args);
      }
      case 'call': {
        const { parameters } = term.definition;
        const summary = this.summaries.get(term.definition) ?? SINGLE;
        const free = summary.parameters.filter((parameter) => !parameters.includes(parameter));
        const args = term.args.filter(
          (_, index) =>
            parameters[index].kind === 'value' || summary.parameters.includes(parameters[index]),
        );
        return this.combineTerms({ level: summary.level, parameters: free }, args);
      }
      case 'define':
      case 'path':
      case 'release':
        return this.analyzeTerm(term.body);
      case 'label':
        return this.combineTerms(OPTIONAL, [term.body]);
      case 'index':
        return this.combineTerms(term.isOptional ? OPTIONAL : SINGLE, [term.target, term.key]);
      case 'object':
        return this.combineTerms(SINGLE, term.items);
      case 'comma':
        return term.items.length > 1 ? UNBOUNDED : this.combineTerms(OPTIONAL, term.items);
      case 'binary':
      case 'pipe':
        return this.combineTerms(SINGLE, [term.left, term.right]);
      case 'alternative': {
        const left = this.analyzeTerm(term.left);
        return this.combineTerms(left.level === MANY ? left : { ...left, level: EXACTLY_ONE }, [
          term.right,
        ]);
      }
      case 'if':
        return this.combineTerms(SINGLE, [term.condition, term.consequent, term.alternate]);
      case 'try':
        // A body with one output cannot fail after it: only a generator is resumed.
        return this.combineTerms(SINGLE, [term.body, term.handler]);
      case 'bind':
        return this.combineTerms(SINGLE, [term.source, term.body]);
      case 'fold':
        return term.extract ? UNBOUNDED : this.analyzeTerm(term.initial);
    }
  }
}
