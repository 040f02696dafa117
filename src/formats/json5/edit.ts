import { stringifyScalar } from '../../value/value-json.ts';
import type { ChildChanges, EditorFactory, SourceTextEditor, Splice } from '../format.ts';
import { JsonEditRules, type JsonSourceNode, type LiteralStyle } from '../json/json-edit-rules.ts';
import type { Range } from '../shared/editing/bracketed-lists.ts';
import { type SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import type { EditValue } from '../shared/editing/source-value.ts';

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

function quoteString(text: string, quote: string): string {
  const json = JSON.stringify(text);
  if (quote !== "'") return json;
  const replacements: Record<string, string> = { '\\"': '"', "'": "\\'" };
  return `'${json.slice(1, -1).replace(/\\.|'/g, (part) => replacements[part] ?? part)}'`;
}

function getEntryRange({ span }: SourceNode): Range {
  return { start: span.keyStart < 0 ? span.valueStart : span.keyStart, end: span.valueEnd };
}

function getNodeRanges(node: SourceNode): JsonSourceNode {
  const { length, span } = node;
  return {
    nodeStartOffset: getEntryRange(node).start,
    start: span.valueStart,
    end: span.valueEnd,
    length,
    getChildRange: (index) => getEntryRange(node.getChild(index)),
  };
}

class Json5Editor extends SourceNodeEditor implements SourceTextEditor<SourceNode> {
  private readonly rules = new JsonEditRules(this.layout, false, {
    isSequence: false,
    findNode: (indexPath) => getNodeRanges(this.getNode(indexPath)),
  });
  private readonly defaultQuote = /[:[,]\s*(["'])/.exec(this.layout.sample)?.[1] ?? '"';

  replace(node: SourceNode, value: EditValue): Splice[] {
    return this.rules.replace(getNodeRanges(node), value, this.inferQuoting(node));
  }

  rename(node: SourceNode, key: string): Splice[] {
    return this.rules.rename(getNodeRanges(node), key, this.inferQuoting(node));
  }

  editChildren(container: SourceNode, changes: ChildChanges): Splice[] {
    const quoting = this.inferQuoting(container.lastChild ?? container);
    return this.rules.editChildren(getNodeRanges(container), changes, quoting);
  }

  private inferQuoting(sampleNode: SourceNode): LiteralStyle {
    const firstCharacter = this.source[sampleNode.span.valueStart];
    const quote =
      firstCharacter === '"' || firstCharacter === "'" ? firstCharacter : this.defaultQuote;
    const keyQuote = /["']/.exec(this.source.charAt(sampleNode.span.keyStart))?.[0];
    return {
      formatScalar: (value) =>
        typeof value === 'string' ? quoteString(value, quote) : stringifyScalar(value),
      formatKey: (key) =>
        !keyQuote && IDENTIFIER.test(key) ? key : quoteString(key, keyQuote ?? quote),
    };
  }
}

export const createEditor: EditorFactory = (reader) => new Json5Editor(reader);
