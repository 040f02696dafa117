/** Inserts, removes and replaces the documents of a YAML stream. */

import { type Addition, createDeletion, type Splice } from '../format.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';
import { type EditValue, SourceValue } from '../shared/editing/source-value.ts';
import type { YamlEditContext } from './edit-replace.ts';
import type { Token } from './edit-syntax.ts';

/**
 * Returns the offset of the directives or `---` of `document`. Comments above them are excluded,
 * because they may describe the whole file.
 */
function findDocumentStart(
  { source, syntax, layout }: YamlEditContext,
  document: SourceNode,
): number {
  const previousEnd = document.previousSibling?.span.valueEnd ?? 0;
  const directiveIndex = source.slice(previousEnd, document.span.valueStart).search(/^%/m);
  if (directiveIndex >= 0) return previousEnd + directiveIndex;
  const firstToken = syntax.getLeadingTokens(document).find(({ text }) => text !== '...');
  return layout.findLineStart(firstToken?.start ?? document.span.valueStart);
}

export function removeDocuments(
  context: YamlEditContext,
  stream: SourceNode,
  indexes: readonly number[],
): Splice[] {
  const { source, syntax, layout } = context;
  const isEndMarker = (token: Token): boolean => token.text === '...';
  return indexes.flatMap((index, removedCount) => {
    const document = stream.getChild(index);
    const { valueEnd } = document.span;
    const lineDeletion = createDeletion(
      findDocumentStart(context, document),
      layout.findNextLineStart(valueEnd),
    );
    // Keep the document's `...` only if the previous document needs it as its end marker.
    if (index > removedCount && !syntax.getLeadingTokens(document).some(isEndMarker))
      return [lineDeletion];
    const nextStart = stream.findChild(index + 1)?.span.valueStart ?? source.length;
    const endMarkers = syntax.tokenize(valueEnd, nextStart).filter(isEndMarker);
    return [
      lineDeletion,
      ...endMarkers.map(({ start, end }) =>
        createDeletion(
          start,
          layout.skipSpacesForward(end) === layout.findLineEnd(end)
            ? layout.findNextLineStart(end)
            : end,
        ),
      ),
    ];
  });
}

function listDirectives(context: YamlEditContext, document: SourceNode): string[] {
  const header = context.source.slice(
    findDocumentStart(context, document),
    document.span.valueStart,
  );
  return header.match(/^%[^\r\n]*/gm) ?? [];
}

/**
 * A moved document keeps its directives, which require an end marker after the document before them.
 * `isFirst` is true if no document will precede this one.
 */
export function insertDocument(
  context: YamlEditContext,
  stream: SourceNode,
  { index, value }: Addition<EditValue>,
  isFirst: boolean,
): Splice {
  const { layout, style, syntax, source } = context;
  const isDocument = value instanceof SourceValue && value.indexPath.length === 1;
  const directives = isDocument ? listDirectives(context, stream.getChild(value.indexPath[0])) : [];
  const header = [...(directives.length > 0 && !isFirst ? ['...'] : []), ...directives, '---'];
  const lines = style.formatDocument(value);
  const nextDocument = stream.findChild(index);
  if (!nextDocument) return layout.appendLines(source.length, [...header, ...lines]);
  const hasStartMarker = syntax
    .getLeadingTokens(nextDocument)
    .some((token) => token.text === '---');
  return layout.insertLinesBefore(findDocumentStart(context, nextDocument), [
    ...(hasStartMarker || directives.length > 0 ? header : []),
    ...lines,
    ...(listDirectives(context, nextDocument).length > 0 ? ['...'] : []),
    ...(hasStartMarker ? [] : ['---']),
  ]);
}

export function replaceDocuments(
  context: YamlEditContext,
  stream: SourceNode,
  value: EditValue,
): Splice {
  const { layout, style, source } = context;
  const documents = Array.isArray(value) && value.length > 1 ? value : [value];
  const lines = documents.flatMap((document) => ['---', ...style.formatDocument(document)]);
  return {
    ...layout.insertLinesBefore(findDocumentStart(context, stream.getChild(0)), lines),
    end: source.length,
  };
}
