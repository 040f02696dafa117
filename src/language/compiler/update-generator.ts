// biome-ignore-all lint/correctness/noVoidTypeReturn: in continuation-passing style, each case ends in a tail call
/**
 * Generates assignments, `del`, `reduce` and `foreach`. A target that is a chain of indexes,
 * iterations and conditions is updated structurally, without materializing paths. An accumulator
 * is mutated in place for as long as its `Owner` is its only holder.
 */

import { canIndex, getChildren } from '../runtime/indexing.ts';
import {
  addInPlace,
  DELETED,
  deletePaths,
  getPath,
  multiplyInPlace,
  Owner,
  replaceChild,
  replaceChildren,
  setPath,
} from '../runtime/mutation.ts';
import { createRootNode, replaceNodeValue, toPathArray } from '../runtime/path-node.ts';
import { CodeGenerator } from './code-generator.ts';
import { bindVariable, type Context, type Continuation, findResolution } from './code-writer.ts';
import { insertReleases, releaseInput } from './escape-analysis.ts';
import { EMPTY, type Term, type TermOf } from './term.ts';

/**
 * Generates the replacement of a value, and returns a variable that holds it, `DELETED`, or
 * undefined if the value is unchanged.
 */
type Transform = (value: string, owner: string | undefined) => string;

export class UpdateGenerator extends CodeGenerator {
  protected generateModification(
    term: TermOf<'update' | 'delete'>,
    input: string,
    context: Context,
    owner?: string,
  ): string {
    const target = term.type === 'update' ? term.target : term.body;
    const deleted = this.addConstant(DELETED);
    if (!this.isStructural(target, context)) {
      if (owner) this.write(`${owner}.release(${input});`);
      return this.generatePathUpdate(
        target,
        term.type === 'update' ? term.body : undefined,
        input,
        context,
      );
    }
    const result = this.generateStructuralUpdate(
      target,
      input,
      context,
      owner,
      (value, valueOwner) => {
        if (term.type !== 'update') return deleted;
        const output = valueOwner
          ? this.evaluateOwned(term.body, value, { ...context, owner: valueOwner }, true)
          : this.evaluateFirst(term.body, value, context);
        return this.declareConstant(`${output} === undefined ? ${deleted} : ${output}`);
      },
    );
    return this.declareConstant(
      `${result} === undefined ? ${input} : ${result} === ${deleted} ? null : ${result}`,
    );
  }

  /** Deletes the paths if `body` is undefined. Deletions are deferred, so indexes stay valid. */
  private generatePathUpdate(
    target: Term,
    body: Term | undefined,
    input: string,
    context: Context,
  ): string {
    const result = this.declareVariable(input);
    const owner = this.declareConstant(`new ${this.addConstant(Owner)}()`);
    const deletions = this.declareConstant('[]');
    this.generate(
      target,
      this.declareConstant(this.formatCall(createRootNode, input)),
      { ...context, isPath: true },
      (node) => {
        const path = this.declareConstant(this.formatCall(toPathArray, node));
        const output = body
          ? this.evaluateOwned(
              body,
              this.declareConstant(this.formatCall(getPath, result, path, owner)),
              { ...context, owner },
              true,
            )
          : 'undefined';
        this.write(`if (${output} === undefined) ${deletions}.push(${path});`);
        this.write(`else ${result} = ${this.formatCall(setPath, result, path, output, owner)};`);
      },
    );
    return this.declareConstant(this.formatCall(deletePaths, result, deletions));
  }

  /** Returns true if the paths of `target` are disjoint and `generateStructuralUpdate` supports it. */
  private isStructural(target: Term, context: Context): boolean {
    switch (target.type) {
      case 'identity':
        return true;
      case 'index':
        return this.isSingle(target.key, context) && this.isStructural(target.target, context);
      case 'iterate':
        return this.isStructural(target.target, context);
      case 'pipe':
        return this.isStructural(target.left, context) && this.isStructural(target.right, context);
      case 'call': {
        const condition = getSelectCondition(target);
        return condition !== undefined && this.isSingle(condition, context);
      }
      default:
        return false;
    }
  }

  private generateStructuralUpdate(
    target: Term,
    input: string,
    context: Context,
    owner: string | undefined,
    transform: Transform,
  ): string {
    switch (target.type) {
      case 'pipe':
        return this.generateStructuralUpdate(
          target.left,
          input,
          context,
          owner,
          (value, valueOwner) =>
            this.generateStructuralUpdate(target.right, value, context, valueOwner, transform),
        );
      case 'index': {
        const key = this.evaluate(target.key, input, context);
        return this.generateStructuralUpdate(
          target.target,
          input,
          context,
          owner,
          (container, containerOwner) =>
            this.evaluateIf(
              target.isOptional ? this.formatCall(canIndex, container, key) : 'true',
              () => {
                if (containerOwner)
                  this.write(`${containerOwner}.releaseIfSliced(${container}, ${key});`);
                const child = transform(
                  this.declareConstant(this.formatIndex(container, key, target.key)),
                  containerOwner,
                );
                return this.formatCall(replaceChild, container, key, child, containerOwner);
              },
            ),
        );
      }
      case 'iterate':
        return this.generateStructuralUpdate(
          target.target,
          input,
          context,
          owner,
          (container, containerOwner) => {
            if (containerOwner) this.write(`${containerOwner}.release(${container});`);
            const children = this.declareConstant(
              this.formatCall(getChildren, container, String(target.isOptional)),
            );
            const [replacements, index] = [this.declareConstant('[]'), this.createName()];
            this.writeLoop(
              `for (let ${index} = 0; ${index} < ${children}.length; ${index}++)`,
              () => {
                this.write(
                  `${replacements}.push(${transform(this.declareConstant(`${children}[${index}]`), undefined)});`,
                );
              },
            );
            return this.declareConstant(
              this.formatCall(replaceChildren, container, children, replacements),
            );
          },
        );
      case 'call':
        return this.evaluateIf(this.formatTest(this.evaluate(target.args[0], input, context)), () =>
          transform(input, owner),
        );
      default:
        return transform(input, owner);
    }
  }

  private evaluateIf(condition: string, generateExpression: () => string): string {
    const result = this.declareVariable();
    this.writeBlock(`if (${condition})`, () => this.write(`${result} = ${generateExpression()};`));
    return result;
  }

  /**
   * Evaluates `term`, which is the last use of `input` and may therefore mutate the containers of
   * `context.owner`. Returns a variable with the first or the last output, or undefined.
   */
  private evaluateOwned(term: Term, input: string, context: Context, takesFirst = false): string {
    const evaluateChild = (child: Term, value = input, childContext = context): string =>
      this.evaluateOwned(child, value, childContext, takesFirst);
    const evaluateShared = (child: Term): string =>
      this.evaluate(insertReleases(child), input, context);
    const areSingle = (...terms: Term[]): boolean =>
      terms.every((child) => this.isSingle(child, context));
    switch (term.type) {
      case 'identity':
        return input;
      case 'update':
      case 'delete':
        return this.generateModification(term, input, context, context.owner);
      case 'pipe':
        if (!areSingle(term.left)) break;
        return evaluateChild(term.right, evaluateChild(term.left));
      case 'bind':
        if (!areSingle(term.source)) break;
        return evaluateChild(
          term.body,
          input,
          bindVariable(context, term.binding, evaluateShared(term.source)),
        );
      case 'define':
        return evaluateChild(term.body, input, this.defineFunction(term.definition, context));
      case 'if': {
        if (!areSingle(term.condition)) break;
        const result = this.declareVariable();
        const test = this.formatTest(this.evaluate(term.condition, input, context));
        this.writeBlock(`if ${test}`, () =>
          this.write(`${result} = ${evaluateChild(term.consequent)};`),
        );
        this.writeBlock('else', () => this.write(`${result} = ${evaluateChild(term.alternate)};`));
        return result;
      }
      case 'alternative': {
        if (term.left.type !== 'identity') break;
        const fallback = this.evaluateIf(`!${this.formatTest(input)}`, () =>
          evaluateChild(term.right),
        );
        return this.declareConstant(`${this.formatTest(input)} ? ${input} : ${fallback}`);
      }
      case 'binary': {
        const { operator } = term;
        if ((operator !== '+' && operator !== '*') || !areSingle(term.left, term.right)) break;
        const right = evaluateShared(term.right);
        const left = evaluateChild(term.left);
        const general = this.formatCall(
          operator === '+' ? addInPlace : multiplyInPlace,
          left,
          right,
          context.owner,
        );
        return this.declareConstant(
          `typeof ${left} === 'number' && typeof ${right} === 'number' ? ${left} ${operator} ${right} : ${general}`,
        );
      }
      case 'native': {
        if (term.name !== 'setpath/2' || !areSingle(...term.args)) break;
        const [value, path] = term.args.toReversed().map(evaluateShared);
        return this.declareConstant(this.formatCall(setPath, input, path, value, context.owner));
      }
      case 'call': {
        const valueArguments = this.getValueArguments(term);
        if (!areSingle(...valueArguments) || !this.reserveInlining(term.definition)) break;
        return evaluateChild(
          term.definition.body,
          input,
          this.bindArguments(term, valueArguments.map(evaluateShared), context),
        );
      }
      case 'parameter': {
        const resolution = findResolution(context.environment, term.binding);
        if (resolution?.kind !== 'inlined') break;
        return evaluateChild(resolution.term, input, {
          ...context,
          environment: resolution.environment,
        });
      }
      case 'fold': {
        if (term.extract || !areSingle(term.initial)) break;
        // The source reads the input while the accumulator changes, so it is released beforehand.
        if (releaseInput(term.source) !== term.source)
          this.write(`${context.owner}.release(${input});`);
        return this.generateReduction(term, evaluateChild(term.initial), input, context);
      }
    }
    return takesFirst
      ? this.evaluateFirst(insertReleases(term), input, context)
      : evaluateShared(term);
  }

  private generateReduction(
    term: TermOf<'fold'>,
    initial: string,
    input: string,
    context: Context,
  ): string {
    const state = this.declareVariable(initial);
    this.generate(term.source, input, context, (item) => {
      const output = this.evaluateOwned(
        term.update,
        this.declareConstant(state),
        bindVariable(context, term.binding, item),
      );
      this.write(`${state} = ${output} === undefined ? null : ${output};`);
    });
    return state;
  }

  protected generateFold(
    term: TermOf<'fold'>,
    input: string,
    outerContext: Context,
    next: Continuation,
  ): void {
    const { extract } = term;
    this.generate(term.initial, input, outerContext, (initial) => {
      if (outerContext.isPath || (extract && !this.isSingle(term.update, outerContext))) {
        return this.generateCopyingFold(term, initial, input, outerContext, next);
      }
      const context = {
        ...outerContext,
        owner: this.declareConstant(`new ${this.addConstant(Owner)}()`),
      };
      if (!extract) return next(this.generateReduction(term, initial, input, context));
      const state = this.declareVariable(initial);
      return this.generate(term.source, input, context, (item) => {
        const inner = bindVariable(context, term.binding, item);
        const output = this.evaluateOwned(term.update, this.declareConstant(state), inner);
        this.write(`${state} = ${output};`);
        this.generate(insertReleases(extract), output, inner, next);
      });
    });
  }

  /** In path mode, `foreach` continues from the path of the source's item, as `limit` requires. */
  private generateCopyingFold(
    term: TermOf<'fold'>,
    initial: string,
    input: string,
    context: Context,
    next: Continuation,
  ): void {
    const { extract } = term;
    const state = this.declareVariable(initial);
    const isPathSource = context.isPath && extract !== undefined;
    const consumeItem = (item: string): void => {
      const inner = bindVariable(
        context,
        term.binding,
        isPathSource ? this.declareConstant(`${item}.value`) : item,
      );
      const previous = this.declareConstant(
        isPathSource ? this.formatCall(replaceNodeValue, item, `${state}.value`) : state,
      );
      this.yieldValue('null', input, context, this.assignTo(state));
      this.generate(term.update, previous, inner, (output) => {
        this.write(`${state} = ${output};`);
        if (extract) this.generate(extract, output, inner, next);
      });
    };
    if (isPathSource) this.generate(term.source, input, context, consumeItem);
    else this.generateValue(term.source, input, context, consumeItem);
    if (!extract) next(state);
  }
}

/** Returns the argument if the function is `select`, or another function with that body. */
function getSelectCondition({
  definition: { body, parameters },
  args,
}: TermOf<'call'>): Term | undefined {
  if (body.type !== 'if' || parameters.length !== 1) return undefined;
  const { condition, consequent, alternate } = body;
  const testsParameter = condition.type === 'parameter' && condition.binding === parameters[0];
  return testsParameter && consequent.type === 'identity' && alternate === EMPTY
    ? args[0]
    : undefined;
}
