/** Writes the package's declaration files, reduced to what its entry points reference. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { parseSync } from 'rolldown/utils';

const EMIT_DIRECTORY = 'build/types';
const ENTRY_POINTS = [
  'index.ts',
  'kit/index.ts',
  'kit/testing/index.ts',
  'kit/adapter/index.ts',
  'kit/prompts/index.ts',
  'kit/client/index.ts',
];

/** A top-level declaration, or one specifier of an import or re-export. */
interface Binding {
  name: string;
  text: string;
  /** For an import or re-export: the module and the name in it. */
  origin?: { specifier: string; name: string };
  isUsed?: boolean;
}

type AstNode = { type?: string; name?: string } & Record<string, unknown>;

function getSpecifierName(node: { name: string } | { value: string }): string {
  return 'name' in node ? node.name : node.value;
}

function parseBindings(file: string): Binding[] {
  const path = `${EMIT_DIRECTORY}/${file.replace(/\.ts$/, '.d.ts')}`;
  const text = readFileSync(path, 'utf8');
  let previousEnd = 0;
  return parseSync(path, text).program.body.flatMap((statement): Binding[] => {
    const textWithComments = text.slice(previousEnd, statement.end).trim();
    previousEnd = statement.end;
    if ('specifiers' in statement && statement.source) {
      const specifier = statement.source.value;
      const target = specifier.startsWith('.') ? specifier.replace(/\.ts$/, '.cjs') : specifier;
      const [keyword] = /^\w+(?: type)?/.exec(text.slice(statement.start)) ?? [];
      return statement.specifiers.map((item) => ({
        name: getSpecifierName('exported' in item ? item.exported : item.local),
        text: `${keyword} { ${text.slice(item.start, item.end)} } from '${target}';`,
        origin: {
          specifier,
          name: getSpecifierName('imported' in item ? item.imported : item.local),
        },
      }));
    }
    const [, name] = DECLARED_NAME.exec(text.slice(statement.start)) ?? [];
    return name ? [{ name, text: textWithComments }] : [];
  });
}

const DECLARED_NAME =
  /^(?:export )?(?:declare )?(?:abstract )?(?:class|const|function|interface|type) (\w+)/;

/** Adds the identifiers under `node` to `names`, except property and parameter names. */
function collectReferences(node: unknown, names: Set<string>): Set<string> {
  if (typeof node !== 'object' || node === null) return names;
  const { type, name, computed, typeAnnotation } = node as AstNode;
  if (type === 'TSImportType') throw new Error('A public declaration has an inferred import type.');
  if (type === 'Identifier' && name && !typeAnnotation) names.add(name);
  for (const [key, child] of Object.entries(node)) {
    if (key !== 'key' || computed) collectReferences(child, names);
  }
  return names;
}

/**
 * Writes `.d.cts` files, because the bundle is CommonJS. They must not reference a library, because
 * none is installed with the package.
 */
export function writeTypes(): void {
  rmSync(EMIT_DIRECTORY, { recursive: true, force: true });
  const tsc = ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.build.json'];
  execFileSync(process.execPath, tsc, { stdio: ['ignore', 2, 2] });
  const bindingsByFile = new Map<string, Binding[]>();
  const getBindings = (file: string): Binding[] => {
    const bindings = bindingsByFile.get(file) ?? parseBindings(file);
    bindingsByFile.set(file, bindings);
    return bindings;
  };
  const markUsed = (file: string, name: string): void => {
    for (const binding of getBindings(file)) {
      if (binding.name !== name || binding.isUsed) continue;
      binding.isUsed = true;
      const { origin, text } = binding;
      if (!origin) {
        const { body } = parseSync('binding.d.ts', text).program;
        for (const reference of collectReferences(body, new Set())) markUsed(file, reference);
      } else if (origin.specifier.startsWith('.')) {
        markUsed(posix.join(posix.dirname(file), origin.specifier), origin.name);
      } else if (!/^(node:|bifocal\/)/.test(origin.specifier)) {
        throw new Error(`The public types in ${file} reference ${origin.specifier}.`);
      }
    }
  };
  for (const file of ENTRY_POINTS) for (const { name } of getBindings(file)) markUsed(file, name);
  for (const [file, bindings] of bindingsByFile) {
    const statements = bindings.filter(({ isUsed }) => isUsed).map(({ text }) => text);
    const target = `dist/types/${file.replace(/\.ts$/, '.d.cts')}`;
    mkdirSync(posix.dirname(target), { recursive: true });
    writeFileSync(target, `${statements.join('\n')}\nexport {};\n`);
  }
}
