/** Extracts the source text of an XML node, to write it at another position. */

import { createUnwritableFault, type Splice } from '../format.ts';
import {
  type AttachedComments,
  findAttachedComments,
  NO_COMMENTS,
} from '../shared/editing/attached-comments.ts';
import type { SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import { type EditValue, isEditCollection, SourceValue } from '../shared/editing/source-value.ts';
import { applySplices } from '../shared/editing/splice-lists.ts';
import { isAttribute, isContentItem, type XmlSyntax } from './edit-syntax.ts';
import { validateName } from './literals.ts';

const COMMENTS = /<!--[\s\S]*?-->/g;

function isElement(node: SourceNode): boolean {
  return (
    !!node.parent && node.kind !== 'array' && !/^[@#]/.test(node.key ?? '') && !isContentItem(node)
  );
}

/** Whether `node` has text with a line break, or mixed content, which indentation would change. */
function hasSignificantWhitespace(node: SourceNode): boolean {
  if (node.key === '#content' || node.key === '@xml:space') return true;
  return node.length > 0
    ? node.children.some(hasSignificantWhitespace)
    : /[\r\n]/.test(String(node.getValue()));
}

/** Returns the prefixes that are declared by `node` or an ancestor, with their namespace names. */
function getNamespacesInScope(node: SourceNode | undefined): Map<string, string> {
  if (!node) return new Map();
  const namespaces = getNamespacesInScope(node.parent);
  for (
    let child = node.firstChild;
    child && isAttribute(child);
    child = node.findChild(child.index + 1)
  )
    if (child.key?.startsWith('@xmlns:'))
      namespaces.set(child.key.slice('@xmlns:'.length), String(child.getValue()));
  return namespaces;
}

/** Whether a name in the descendants of `node` has `prefix`, without a declaration inside `node`. */
function usesOuterPrefix(node: SourceNode, prefix: string): boolean {
  const { children } = node;
  if (children.some(({ key }) => key === `@xmlns:${prefix}`)) return false;
  return children.some(
    (child) =>
      child.key?.replace(/^@/, '').startsWith(`${prefix}:`) || usesOuterPrefix(child, prefix),
  );
}

export class XmlSourceReader {
  constructor(
    private readonly editor: SourceNodeEditor,
    private readonly syntax: XmlSyntax,
  ) {}

  /** Throws if a node of `value` uses a prefix that has another meaning, or none, in `destination`. */
  assertPrefixesInScope(value: EditValue, destination: SourceNode | undefined, key = ''): void {
    if (isEditCollection(value)) {
      if (value instanceof Map && [...value.keys()].some((name) => name.startsWith('@xmlns:')))
        return;
      for (const [name, child] of value.entries())
        this.assertPrefixesInScope(child, destination, typeof name === 'string' ? name : key);
    }
    if (!(value instanceof SourceValue)) return;
    const node = this.editor.getNode(value.indexPath);
    const destinationNamespaces = getNamespacesInScope(destination);
    const ownNamespaces = getNamespacesInScope(node);
    for (const [prefix, namespace] of getNamespacesInScope(node.parent)) {
      if (
        destinationNamespaces.get(prefix) === namespace ||
        ownNamespaces.get(prefix) !== namespace
      )
        continue;
      if (key.replace(/^@/, '').startsWith(`${prefix}:`) || usesOuterPrefix(node, prefix))
        throw createUnwritableFault(
          `The namespace prefix "${prefix}" is not bound to ${namespace} at the destination`,
          `Add the attribute "@xmlns:${prefix}" to the destination first.`,
        );
    }
  }

  /** Returns the quoted literal of `value`, if it is an attribute. */
  findAttributeLiteral(value: SourceValue): string | undefined {
    const node = this.editor.getNode(value.indexPath);
    return isAttribute(node) ? this.editor.getSourceText(node) : undefined;
  }

  /** Returns the text of `value` with its comments and the tag `name`, if it is one element. */
  findElementText(value: SourceValue, name: string, newline: string): string | undefined {
    const { layout, source } = this.editor;
    const node = this.editor.getNode(value.indexPath);
    if (!isElement(node)) return undefined;
    const { start, end } = this.syntax.getElementRange(node);
    let text = applySplices(source.slice(start, end), start, this.renameElement(node, name));
    if (newline && /[\r\n]/.test(text) && !hasSignificantWhitespace(node)) {
      const indentation = new RegExp(
        `\\r?\\n[ \\t]{0,${layout.getIndentation(start).length}}(?=[ \\t]*<)`,
        'g',
      );
      text = text.replace(indentation, newline);
    }
    const { leading, trailing } = this.findComments(node);
    return [...leading, text].join(newline) + (newline ? trailing : trailing.trim());
  }

  findComments(element: SourceNode): AttachedComments {
    const { layout, source } = this.editor;
    if (
      !isElement(element) ||
      element.parent === this.editor.root ||
      isContentItem(element.parent as SourceNode)
    )
      return { ...NO_COMMENTS, start: element.span.keyStart };
    const range = this.syntax.getElementRange(element);
    let gapStart = this.syntax.findWhitespaceStart(range.start);
    while (source.endsWith('-->', gapStart) && source.lastIndexOf('<!--', gapStart) > 0)
      gapStart = this.syntax.findWhitespaceStart(source.lastIndexOf('<!--', gapStart - 1));
    return findAttachedComments(layout, range, gapStart, COMMENTS);
  }

  /** Replaces the name in the start tag and in the end tag, if there is one. */
  renameElement(element: SourceNode, name: string): Splice[] {
    const { source } = this.editor;
    const { keyStart, keyEnd } = element.span;
    const { end } = this.syntax.getElementRange(element);
    const text = validateName(name);
    const startTagName = { start: keyStart + 1, end: keyEnd, text };
    if (source[end - 2] === '/') return [startTagName];
    const start = source.lastIndexOf('</', end - 1) + 2;
    return [startTagName, { start, end: start + keyEnd - keyStart - 1, text }];
  }
}
