import { convertScalarsToStrings, type DecodedValue, mapScalars } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import type { DocumentReader } from '../format.ts';
import {
  type Addition,
  type ChildChanges,
  createDeletion,
  createInsertion,
  createUnwritableFault,
  type EditorFactory,
  type SourceTextEditor,
  type Splice,
} from '../format.ts';
import { NO_COMMENTS } from '../shared/editing/attached-comments.ts';
import { type SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import { type EditValue, SourceValue } from '../shared/editing/source-value.ts';
import { mergeInsertions } from '../shared/editing/splice-lists.ts';
import type { InMemoryReader } from '../shared/in-memory-reader.ts';
import { canonicalizeXml, omitDefaultAttributes } from './edit-canonical.ts';
import { convertToText, XmlStyle } from './edit-style.ts';
import {
  COMMENT_OR_INSTRUCTION,
  findLastAttribute,
  isAttribute,
  isContentItem,
  isDefaultAttribute,
  listElements,
  XmlSyntax,
} from './edit-syntax.ts';
import { XmlSourceReader } from './edit-xml-source.ts';
import type { XmlTranscript } from './element-annotations.ts';
import { validateName } from './literals.ts';
import { findUnexpandedReferences } from './unexpanded-references.ts';

/**
 * Returns the single attribute or child that `value` adds to an element containing only `text`, or
 * undefined if `value` makes any other change.
 */
function findSingleAddition(text: string, value: EditValue): Addition<EditValue> | undefined {
  if (!(value instanceof Map)) return undefined;
  const [added, ...otherMembers] = [...value].filter(([key]) => !key.startsWith('#'));
  if (!added || otherMembers.length > 0 || value.has('#content')) return undefined;
  const retainedText = added[0].startsWith('@') ? text : text.trim();
  const isTextUnchanged =
    (value.get('#text') ?? '') === retainedText &&
    (added[0].startsWith('@') || retainedText === '');
  return isTextUnchanged ? { index: 0, key: added[0], value: added[1] } : undefined;
}

function assertNotDefaultAttribute(node: SourceNode): void {
  if (!isDefaultAttribute(node)) return;
  throw createUnwritableFault(
    `Cannot delete or rename the attribute "${node.key}", whose value is a default from the DTD`,
    'Remove the default from the <!ATTLIST> declaration.',
  );
}

class XmlEditor extends SourceNodeEditor implements SourceTextEditor<SourceNode> {
  /** The default values that the DTD declares for each attribute key, on any element. */
  private readonly defaultValues = new Map<string, Set<string>>();
  private readonly syntax = new XmlSyntax(this.source);
  private readonly sourceReader = new XmlSourceReader(this, this.syntax);
  private readonly style = new XmlStyle(this.source, this.layout, this.sourceReader);
  /** The elements that are given a child, so that the whitespace in them does not become text. */
  private readonly extendedElements = new Set<SourceNode>();
  /** The indexes of the removed children of each container. */
  private readonly removals = new Map<SourceNode, readonly number[]>();

  constructor(reader: DocumentReader) {
    super(reader);
    const { attributeDefaults } = (reader as InMemoryReader).transcript as XmlTranscript;
    for (const [name, text] of [...attributeDefaults.values()].flatMap((values) => [...values]))
      this.defaultValues.set(
        `@${name}`,
        (this.defaultValues.get(`@${name}`) ?? new Set<string>()).add(text),
      );
  }

  /** A new element is read with its default attributes, so those are not compared. */
  canonicalize(root: DecodedValue): DecodedValue {
    const { defaultValues } = this;
    return canonicalizeXml(
      defaultValues.size > 0 ? omitDefaultAttributes(root, defaultValues) : root,
    );
  }

  coerceValue(value: DecodedValue): DecodedValue {
    return mapScalars(convertScalarsToStrings(value), (scalar) => scalar ?? '');
  }

  /** New text keeps the references to external entities that the replaced text has. */
  replace(node: SourceNode, value: EditValue): Splice[] {
    const splices = this.replaceNode(node, value);
    if (node.kind !== 'string' || typeof value !== 'string' || !value.includes('&')) return splices;
    const references = findUnexpandedReferences(this.getSourceText(node), String(node.getValue()));
    const restoreReference = (match: string, suffix: string): string => {
      const isAlsoEscaped = references.get(`&${suffix}`);
      if (!isAlsoEscaped) return isAlsoEscaped === false ? `&${suffix}` : match;
      throw createUnwritableFault(
        `The replaced text has &${suffix} both as an entity reference and as escaped text, so the new value is ambiguous`,
      );
    };
    return splices.map((splice) => ({
      ...splice,
      text: splice.text.replace(/&amp;([^\s&;]+;)/g, restoreReference),
    }));
  }

  private replaceNode(node: SourceNode, value: EditValue): Splice[] {
    this.sourceReader.assertPrefixesInScope(value, node.parent);
    const { valueStart: start, valueEnd: end } = node.span;
    if (isDefaultAttribute(node))
      return [
        this.addAttribute(node.parent as SourceNode, { index: node.index, key: node.key, value }),
      ];
    if (isAttribute(node))
      return [{ start, end, text: this.style.formatAttributeValue(value, this.source[start]) }];
    if (node === this.root) {
      const range = this.syntax.getElementRange(node.getChild(0));
      return [{ ...range, text: this.style.formatContent(value, range.start) }];
    }
    if (node.key === '#text')
      return [
        { start, end, text: this.style.formatText(convertToText(value), this.getSourceText(node)) },
      ];
    if (node.key === '#content' || isContentItem(node))
      return [{ start, end, text: this.style.formatContent(value) }];
    if (node.kind === 'string' && typeof value === 'string')
      return [
        this.writeContent(node, this.style.formatText(value, this.getSourceText(node)), true),
      ];
    const addition =
      node.kind === 'string' ? findSingleAddition(String(node.getValue()), value) : undefined;
    if (addition) return this.insertChildren(node, [addition]);
    return this.replaceElements(
      node,
      Array.isArray(value) && node.key !== undefined ? value : [value],
    );
  }

  rename(node: SourceNode, key: string): Splice[] {
    assertNotDefaultAttribute(node);
    const { keyStart: start, keyEnd: end } = node.span;
    const getSigil = (name = ''): string => /^(?:@|#.*)?/.exec(name)?.[0] ?? '';
    if (getSigil(node.key) !== getSigil(key)) {
      const parent = node.parent as SourceNode;
      const additions = [{ index: parent.length, key, value: node.createMovedValue() }];
      return this.editChildren(parent, {
        removedIndexes: [node.index],
        movedIndexes: new Set([node.index]),
        additions,
      });
    }
    if (isAttribute(node)) return [{ start, end, text: validateName(key.slice(1)) }];
    return listElements(node).flatMap((element) => this.sourceReader.renameElement(element, key));
  }

  editChildren(
    container: SourceNode,
    { removedIndexes, movedIndexes, additions }: ChildChanges,
  ): Splice[] {
    if (container === this.root)
      throw createUnwritableFault(
        additions.length > 0
          ? 'Cannot add a second root element to an XML document'
          : 'Cannot delete the root element of an XML document',
      );
    for (const { key, value } of additions)
      this.sourceReader.assertPrefixesInScope(value, container, key);
    if (removedIndexes.length > 0)
      this.removals.set(container, [...(this.removals.get(container) ?? []), ...removedIndexes]);
    return [
      ...removedIndexes.flatMap((index) =>
        this.deleteNode(container.getChild(index), movedIndexes.has(index)),
      ),
      ...(additions.length > 0 ? this.insertChildren(container, additions, removedIndexes) : []),
    ];
  }

  /** Deletes the whitespace in each element whose child elements are all removed. */
  finish(): Splice[] {
    const isRepeatedElement = ({ kind, key }: SourceNode): boolean =>
      kind === 'array' && key !== '#content';
    const removedNodes = new Set<SourceNode>();
    const elements = new Set<SourceNode>();
    for (const [container, indexes] of this.removals) {
      for (const index of indexes) removedNodes.add(container.getChild(index));
      if (
        isRepeatedElement(container) &&
        indexes.length === container.length &&
        !this.extendedElements.has(container)
      )
        removedNodes.add(container);
      elements.add(isRepeatedElement(container) ? (container.parent as SourceNode) : container);
    }
    return [...elements].flatMap((element) => {
      if (element.kind !== 'object' || isContentItem(element) || this.extendedElements.has(element))
        return [];
      const content = element.children.filter((child) => !isAttribute(child));
      if (
        content.length === 0 ||
        content[0].key?.startsWith('#') ||
        !content.every((child) => removedNodes.has(child))
      )
        return [];
      return this.syntax.deleteWhitespaceBetween(element, content.flatMap(listElements));
    });
  }

  private insertChildren(
    container: SourceNode,
    additions: ChildChanges['additions'],
    removedIndexes: readonly number[] = [],
  ): Splice[] {
    const { style } = this;
    if (container.kind === 'array') {
      this.extendedElements.add(container);
      return mergeInsertions(
        additions.map(({ index, value }) =>
          container.key === '#content'
            ? createInsertion(
                container.findChild(index)?.span.valueStart ?? container.span.valueEnd,
                style.formatContent(value),
              )
            : this.insertSibling(
                container.getChild(Math.max(0, index - 1)),
                container.key ?? '',
                value,
                index > 0,
              ),
        ),
      );
    }
    const attributes = additions.filter(({ key }) => key?.startsWith('@'));
    const content = additions.filter(({ key }) => !key?.startsWith('@'));
    return [
      ...mergeInsertions(attributes.map((addition) => this.addAttribute(container, addition))),
      ...(content.length > 0 ? this.addContent(container, content, new Set(removedIndexes)) : []),
    ];
  }

  private addContent(
    element: SourceNode,
    additions: ChildChanges['additions'],
    removedIndexes: ReadonlySet<number>,
  ): Splice[] {
    const { layout, style } = this;
    const { children } = element;
    const hasText = children.some(
      (child) =>
        !removedIndexes.has(child.index) &&
        (child.key === '#content' ||
          (child.key === '#text' && /[^ \t\r\n]/.test(String(child.getValue())))),
    );
    if (hasText)
      throw createUnwritableFault(
        'Cannot add a child to an element that contains text: set its mixed content in "#content"',
      );
    const [{ key: firstKey, value: firstValue }] = additions;
    if (firstKey === '#text' && additions.length === 1)
      return [this.writeContent(element, style.formatText(convertToText(firstValue)))];
    this.extendedElements.add(element);
    const siblings = children.filter(({ key = '' }) => !/^[@#]/.test(key)).flatMap(listElements);
    if (siblings.length > 0) {
      const lastSibling = siblings.reduce((left, right) =>
        left.span.keyStart > right.span.keyStart ? left : right,
      );
      return mergeInsertions(
        additions.map(({ index, key = '', value }) => {
          const next = element.findChild(index);
          if (!next) return this.insertSibling(lastSibling, key, value, true);
          return this.insertSibling(
            isAttribute(next) ? siblings[0] : listElements(next)[0],
            key,
            value,
            false,
          );
        }),
      );
    }
    const { keyStart } = element.span;
    const outerNewline = layout.isAtLineStart(keyStart) ? layout.getIndentedNewline(keyStart) : '';
    const innerNewline = outerNewline && outerNewline + (layout.indentUnit ?? '  ');
    const text = additions
      .map(({ key = '', value }) => innerNewline + style.formatElement(key, value, innerNewline))
      .join('');
    return [this.writeContent(element, text + outerNewline)];
  }

  /** Appends `text` to the content of `element`, or replaces it. Expands a self-closing tag. */
  private writeContent(element: SourceNode, text: string, shouldReplace = false): Splice {
    const { start, end } = this.syntax.getContentRange(element);
    if (this.source[end] !== '/')
      return { start: shouldReplace ? start : this.syntax.findWhitespaceStart(end), end, text };
    const name = this.source.slice(element.span.keyStart + 1, element.span.keyEnd);
    return {
      start: this.layout.skipSpacesBackward(start),
      end: end + 2,
      text: `>${text}</${name}>`,
    };
  }

  private deleteNode(node: SourceNode, isMoved = false): Splice[] {
    assertNotDefaultAttribute(node);
    const { layout, source } = this;
    const { keyStart, valueStart, valueEnd } = node.span;
    if (node.key?.startsWith('#') || isContentItem(node))
      return [createDeletion(valueStart, valueEnd)];
    if (isAttribute(node))
      return [createDeletion(this.syntax.findWhitespaceStart(keyStart), valueEnd)];
    return listElements(node).map((element) => {
      let { start, end } = this.syntax.getElementRange(element);
      const comments = isMoved ? this.sourceReader.findComments(element) : NO_COMMENTS;
      if (comments.leading.length > 0) start = comments.start;
      if (comments.trailing) end = layout.findLineEnd(end);
      const isAtLineEnd =
        node.parent &&
        !isContentItem(node.parent) &&
        /[\r\n]/.test(source[layout.skipSpacesForward(end)]);
      return isAtLineEnd && layout.isAtLineStart(start)
        ? layout.deleteLines(start, end)
        : createDeletion(start, end);
    });
  }

  /** An element that already equals its new value keeps its source text. */
  private replaceElements(node: SourceNode, values: EditValue[]): Splice[] {
    const parent = node.parent as SourceNode;
    const name = node.key ?? parent.key ?? '';
    const elements = listElements(node);
    if (values.length === 0)
      return this.editChildren(parent, {
        removedIndexes: [node.index],
        movedIndexes: new Set(),
        additions: [],
      });
    const splices = elements.flatMap((element, index) => {
      if (index >= values.length) return this.deleteNode(element);
      const value = values[index];
      const isUnchanged =
        value instanceof SourceValue
          ? this.getNode(value.indexPath) === element
          : stringifyValue(element.getValue()) === stringifyValue(value);
      if (isUnchanged) return [];
      const range = this.syntax.getElementRange(element);
      return [
        {
          ...range,
          text: this.style.formatElement(name, values[index], this.style.getNewline(range.start)),
        },
      ];
    });
    const extraValues = values.slice(elements.length);
    return extraValues.length > 0
      ? [...splices, this.insertSibling(elements[elements.length - 1], name, extraValues, true)]
      : splices;
  }

  private insertSibling(
    sibling: SourceNode,
    name: string,
    value: EditValue,
    isAfter: boolean,
  ): Splice {
    const { start, end } = this.syntax.getElementRange(sibling);
    const newline = this.style.getNewline(start);
    const text = this.style.formatElement(name, value, newline);
    if (!isAfter)
      return createInsertion(
        newline ? this.sourceReader.findComments(sibling).start : start,
        text + newline,
      );
    const restOfLine = newline ? this.source.slice(end, this.layout.findLineEnd(end)) : '';
    const hasOnlyComments = restOfLine.replace(COMMENT_OR_INSTRUCTION, '').trim() === '';
    return createInsertion(hasOnlyComments ? end + restOfLine.length : end, text && newline + text);
  }

  private addAttribute(
    element: SourceNode,
    { index, key = '', value }: Addition<EditValue>,
  ): Splice {
    const next = element.findChild(index);
    const lastAttribute = findLastAttribute(element)?.span;
    const separator = lastAttribute
      ? this.source.slice(
          this.syntax.findWhitespaceStart(lastAttribute.keyStart),
          lastAttribute.keyStart,
        )
      : ' ';
    const text = this.style.formatAttributeValue(
      value,
      lastAttribute ? this.source[lastAttribute.valueStart] : '"',
    );
    return createInsertion(
      next && isAttribute(next)
        ? this.syntax.findWhitespaceStart(next.span.keyStart)
        : (lastAttribute?.valueEnd ?? element.span.keyEnd),
      `${separator}${validateName(key.slice(1))}=${text}`,
    );
  }
}

export const createEditor: EditorFactory = (reader) => new XmlEditor(reader);
export const hasElements = true;
