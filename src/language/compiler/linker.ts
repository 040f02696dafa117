/** Loads a program's modules and lazily loaded builtins, and resolves the whole into one term. */

import type { Value } from '../../value/value.ts';

import { unwrapValue } from '../runtime/coercion.ts';
import { throwError } from '../runtime/runtime.ts';
import { parseProgram } from '../syntax/parser.ts';
import type { Expression, ImportDirective, ProgramTree } from '../syntax/syntax-tree.ts';
import { type Linkage, Resolver, type Scope } from './resolver.ts';
import { IDENTITY, type Native, type Term } from './term.ts';

export interface ModuleRequest {
  /** The path in the directive, without an extension. */
  path: string;
  /** The `search` entry of the directive's metadata. */
  search?: Value | undefined;
  /** The `file` of the importing module. Undefined for the main program. */
  importer?: string | undefined;
}

/** Each method returns undefined if the module does not exist. `modulemeta` needs them synchronous. */
export interface ModuleLoader {
  loadModule(request: ModuleRequest): { file: string; text: string } | undefined;
  /** Returns the array of all values in a data file. */
  loadData(request: ModuleRequest): Value | undefined;
}

export interface LinkOptions {
  /** The values of global variables, by name without the dollar sign. */
  variables?: Readonly<Record<string, Value>> | undefined;
  loader?: ModuleLoader | undefined;
  /** Additional builtins, by `name/arity`. @internal */
  natives?: Readonly<Record<string, Native>> | undefined;
}

export class Linker implements Linkage {
  readonly definitions: Linkage['definitions'] = [];
  readonly builtins: Linkage['builtins'] = new Map();
  readonly natives: Linkage['natives'] = new Map();
  private readonly globals: Scope;
  /** The functions of each module, by file. Undefined while the module is being linked. */
  private readonly exports = new Map<string, NonNullable<Scope>[] | undefined>();

  constructor(private readonly options: LinkOptions) {
    for (const [name, value] of Object.entries(options.variables ?? {})) {
      this.globals = {
        name: `$${name}`,
        target: { kind: 'constant', value },
        parent: this.globals,
      };
    }
    for (const [signature, native] of Object.entries(options.natives ?? {}))
      this.natives.set(signature, native);
    this.natives.set('modulemeta/0', { call: (path) => this.describeModule(unwrapValue(path)) });
  }

  /** The term is incomplete until `natives` has been passed to `loadNatives`. */
  linkProgram(tree: ProgramTree): Term {
    const { resolver, scope } = this.linkModule(tree);
    return tree.body ? resolver.resolve(tree.body, scope) : IDENTITY;
  }

  private linkModule(
    tree: ProgramTree,
    file?: string,
  ): { resolver: Resolver; scope: Scope; functions: NonNullable<Scope>[] } {
    const resolver = new Resolver(this, tree.text, file);
    evaluateMetadata(resolver, tree.metadata);
    let scope = this.globals;
    for (const directive of tree.imports) {
      for (const entry of this.importModule(resolver, directive, file))
        scope = { ...entry, parent: scope };
    }
    const functions = tree.definitions.map((definition) => {
      scope = resolver.declareFunction(definition, scope, true);
      return scope;
    });
    return { resolver, scope, functions };
  }

  private importModule(
    resolver: Resolver,
    directive: ImportDirective,
    importer?: string,
  ): Omit<NonNullable<Scope>, 'parent'>[] {
    const { path, alias } = directive;
    const { loader } = this.options;
    const metadata = evaluateMetadata(resolver, directive.metadata);
    const request = { path, search: metadata.get('search'), importer };
    const found = directive.isData ? loader?.loadData(request) : loader?.loadModule(request);
    if (found === undefined) {
      return metadata.get('optional') === true
        ? []
        : resolver.rejectNode(directive, `Module not found: ${path}`);
    }
    if (directive.isData) {
      const target = { kind: 'constant', value: found as Value } as const;
      return [`$${alias}`, `$${alias}::${alias}`].map((name) => ({ name, target }));
    }
    const { file, text } = found as { file: string; text: string };
    if (!this.exports.has(file)) {
      this.exports.set(file, undefined);
      const tree = parseProgram(text, file);
      const module = this.linkModule(tree, file);
      if (tree.body) module.resolver.rejectNode(tree.body, 'A module may contain only definitions');
      this.exports.set(file, module.functions);
    }
    const functions =
      this.exports.get(file) ?? resolver.rejectNode(directive, `Circular import of ${path}`);
    return functions.map(({ name, target }) => ({
      name: alias ? `${alias}::${name}` : name,
      target,
    }));
  }

  private describeModule(path: Value): Value {
    if (typeof path !== 'string') throwError('modulemeta input module name must be a string');
    const { file, text } =
      this.options.loader?.loadModule({ path }) ?? throwError(`module not found: ${path}`);
    const tree = parseProgram(text, file);
    const resolver = new Resolver(this, text, file);
    const dependencies = tree.imports.map((directive) => {
      const dependency = evaluateMetadata(resolver, directive.metadata);
      if (directive.alias) dependency.set('as', directive.alias);
      return dependency.set('is_data', directive.isData).set('relpath', directive.path);
    });
    const signatures = tree.definitions.map(
      ({ name, parameters }) => `${name}/${parameters.length}`,
    );
    return evaluateMetadata(resolver, tree.metadata)
      .set('deps', dependencies)
      .set('defs', signatures);
  }
}

function evaluateMetadata(resolver: Resolver, node: Expression | undefined): Map<string, Value> {
  if (!node) return new Map();
  const term = resolver.resolve(node, undefined);
  if (term.type === 'constant' && term.value instanceof Map) return new Map(term.value);
  return resolver.rejectNode(node, 'Module metadata must be a constant object');
}
