import type { Fault } from '../../errors.ts';
import type { DecodedValue } from '../../value/value.ts';
import type { DocumentReader } from '../format.ts';
import {
  type ChildChanges,
  createDeletion,
  createUnwritableFault,
  type EditorFactory,
  type SourceTextEditor,
  type Splice,
} from '../format.ts';
import { type SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import { decodeEditValue, type EditValue } from '../shared/editing/source-value.ts';
import { TomlEditor } from '../toml/edit.ts';
import { YamlEditor } from '../yaml/edit.ts';
import { YamlStyle } from '../yaml/edit-style.ts';
import { YamlSyntax } from '../yaml/edit-syntax.ts';
import { YamlSourceReader } from '../yaml/edit-yaml-source.ts';

const FRONT_MATTER_KEY = 'frontmatter';

type FrontMatterEditor = SourceTextEditor<SourceNode> &
  Required<Pick<SourceTextEditor<SourceNode>, 'rename'>>;

function createReadOnlyError(): Fault {
  return createUnwritableFault(
    'Only the front matter of Markdown can be edited',
    `Its path is .${FRONT_MATTER_KEY}`,
  );
}

/** Delegates edits of the front matter to the YAML or TOML editor. */
class MarkdownEditor extends SourceNodeEditor implements SourceTextEditor<SourceNode> {
  private readonly frontMatter =
    this.root.firstChild?.key === FRONT_MATTER_KEY ? this.root.firstChild : undefined;
  private readonly frontMatterEditor: FrontMatterEditor | undefined;

  constructor(reader: DocumentReader) {
    super(reader);
    const EditorClass = this.source.startsWith('+++') ? TomlEditor : YamlEditor;
    this.frontMatterEditor = this.frontMatter && new EditorClass(reader, this.frontMatter);
  }

  coerceValue(value: DecodedValue): DecodedValue {
    return this.frontMatterEditor?.coerceValue?.(value) ?? value;
  }

  replace(node: SourceNode, value: EditValue): Splice[] {
    const frontMatterEditor = this.getEditor(node);
    if (
      node !== this.frontMatter ||
      this.getSourceText(node) ||
      frontMatterEditor instanceof TomlEditor
    )
      return frontMatterEditor.replace(node, value);
    return [this.layout.insertLinesBefore(node.span.valueStart, this.formatYaml(value))];
  }

  isAmbiguousLiteral(node: SourceNode): boolean {
    return (
      !!this.frontMatter &&
      node.isWithin(this.frontMatter) &&
      !!this.frontMatterEditor?.isAmbiguousLiteral?.(node)
    );
  }

  rename(node: SourceNode, key: string): Splice[] {
    if (node === this.frontMatter) throw createReadOnlyError();
    return this.getEditor(node).rename(node, key);
  }

  editChildren(container: SourceNode, changes: ChildChanges): Splice[] {
    const { removedIndexes, additions } = changes;
    if (container === this.frontMatter && !this.getSourceText(container))
      return this.replace(container, new Map(additions.map(({ key = '', value }) => [key, value])));
    if (container !== this.root) return this.getEditor(container).editChildren(container, changes);
    const insertions = additions.map(({ key, value }) => {
      if (key !== FRONT_MATTER_KEY) throw createReadOnlyError();
      return this.layout.insertLinesBefore(0, [
        '---',
        ...this.formatYaml(decodeEditValue(value)),
        '---',
      ]);
    });
    return [
      ...insertions,
      ...(removedIndexes.length > 0 ? this.removeFrontMatter(removedIndexes) : []),
    ];
  }

  private removeFrontMatter(indexes: readonly number[]): Splice[] {
    const { frontMatter, layout } = this;
    if (!frontMatter || indexes.some((index) => index !== frontMatter.index))
      throw createReadOnlyError();
    const closingFence = /^(?:---|\+\+\+|\.\.\.)/gm;
    closingFence.lastIndex = frontMatter.span.valueEnd;
    return [
      createDeletion(0, layout.findNextLineStart(closingFence.exec(this.source)?.index ?? 0)),
    ];
  }

  finish(): Splice[] {
    return this.frontMatterEditor?.finish?.() ?? [];
  }

  get warning(): string | undefined {
    return this.frontMatterEditor?.warning;
  }

  private formatYaml(value: EditValue): string[] {
    const syntax = new YamlSyntax(this.source, this.frontMatter ?? this.root, this.layout);
    return new YamlStyle(
      '',
      new YamlSourceReader(this, syntax),
      this.layout.lineBreak,
    ).formatDocument(value);
  }

  private getEditor(node: SourceNode): FrontMatterEditor {
    if (node === this.frontMatter && this.frontMatterEditor) return this.frontMatterEditor;
    if (!node.parent) throw createReadOnlyError();
    return this.getEditor(node.parent);
  }
}

export const createEditor: EditorFactory = (reader) => new MarkdownEditor(reader);
