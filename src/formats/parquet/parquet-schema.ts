/** Resolves Parquet's schema tree to the lists, maps and structs that it encodes. */
import type { SchemaTree } from 'hyparquet';
import { UniqueNameGenerator } from '../shared/unique-names.ts';
import { getColumnType } from './logical-types.ts';
import type { Leaf } from './page-decoder.ts';
import { createUnsupportedParquetFault } from './parquet-errors.ts';

/** Levels are stored in one byte. */
const MAX_SCHEMA_DEPTH = 255;

/** `definitionLevel` is the minimum level of a value that is not null, or not empty. */
export type Field =
  | { type: 'leaf'; leaf: Leaf }
  | { type: 'optional'; definitionLevel: number; content: Field }
  | { type: 'list'; definitionLevel: number; repetitionLevel: number; item: Field }
  /** `entries` is a list of structs, of a key and usually a value. */
  | { type: 'map'; entries: Field }
  | { type: 'struct'; members: Member[] };

export interface Member {
  name: string;
  field: Field;
}

interface Levels {
  definitionLevel: number;
  repetitionLevel: number;
}

/** In older files, the repeated group is itself the item instead of its wrapper. */
function isItemWrapper({ element, children }: SchemaTree, listName: string): boolean {
  return (
    children.length === 1 &&
    children[0].element.repetition_type !== 'REPEATED' &&
    element.name !== 'array' &&
    element.name !== `${listName}_tuple`
  );
}

class SchemaResolver {
  private leafCount = 0;

  resolveMembers({ children }: SchemaTree, levels: Levels): Member[] {
    const nameGenerator = new UniqueNameGenerator();
    return children.map((child) => ({
      name: nameGenerator.allocateName(child.element.name),
      field: this.resolveField(child, levels),
    }));
  }

  private resolveField(
    node: SchemaTree,
    parentLevels: Levels,
    resolveContent = (levels: Levels): Field => this.resolveContent(node, levels),
  ): Field {
    if (node.path.length > MAX_SCHEMA_DEPTH)
      throw createUnsupportedParquetFault(`more than ${MAX_SCHEMA_DEPTH} levels of nesting`);
    const repetition = node.element.repetition_type;
    if (repetition !== 'OPTIONAL' && repetition !== 'REPEATED') return resolveContent(parentLevels);
    const definitionLevel = parentLevels.definitionLevel + 1;
    const repetitionLevel = parentLevels.repetitionLevel + (repetition === 'REPEATED' ? 1 : 0);
    const content = resolveContent({ definitionLevel, repetitionLevel });
    if (repetition === 'REPEATED')
      return { type: 'list', definitionLevel, repetitionLevel, item: content };
    // A leaf reads its own nulls.
    return content.type === 'leaf' ? content : { type: 'optional', definitionLevel, content };
  }

  private resolveContent(node: SchemaTree, levels: Levels): Field {
    const { element, children } = node;
    if (children.length === 0) return { type: 'leaf', leaf: this.createLeaf(node, levels) };
    const [child] = children;
    const annotation = element.logical_type?.type ?? element.converted_type;
    const isCollection = children.length === 1 && child.element.repetition_type === 'REPEATED';
    if (isCollection && annotation === 'LIST') {
      if (!isItemWrapper(child, element.name)) return this.resolveField(child, levels);
      return this.resolveField(child, levels, (itemLevels) =>
        this.resolveField(child.children[0], itemLevels),
      );
    }
    const resolveStruct = (group: SchemaTree, groupLevels: Levels): Field => ({
      type: 'struct',
      members: this.resolveMembers(group, groupLevels),
    });
    if (isCollection && annotation?.startsWith('MAP') && [1, 2].includes(child.children.length)) {
      const entries = this.resolveField(child, levels, (entryLevels) =>
        resolveStruct(child, entryLevels),
      );
      return { type: 'map', entries };
    }
    return resolveStruct(node, levels);
  }

  private createLeaf({ element, path }: SchemaTree, levels: Levels): Leaf {
    if (!element.type) throw createUnsupportedParquetFault('a group without fields');
    return {
      index: this.leafCount++,
      name: path.join('.'),
      element,
      type: getColumnType(element),
      maxDefinitionLevel: levels.definitionLevel,
      maxRepetitionLevel: levels.repetitionLevel,
    };
  }
}

/** Returns the top-level columns. */
export function resolveColumns(root: SchemaTree): Member[] {
  return new SchemaResolver().resolveMembers(root, { definitionLevel: 0, repetitionLevel: 0 });
}
