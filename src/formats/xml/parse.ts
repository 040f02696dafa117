import { SaxesParser, type SaxesTagPlain } from 'saxes';
import { type Diagnostic, Fault } from '../../errors.ts';
import { StringLineIndex } from '../shared/transcript/string-scanning.ts';
import { TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';
import type { SyntaxOptions } from '../syntax-options.ts';
import { parseAttributeDefaults } from './attribute-defaults.ts';
import { declareEntities, hasExternalDeclarations } from './dtd-entities.ts';
import { annotateTranscript, type XmlTranscript } from './element-annotations.ts';
import { ElementTreeBuilder } from './element-tree-builder.ts';

/** Receives the content of a document. Each `tagEnd` is the offset after the tag. */
export interface ElementHandler {
  /** Set before the first element, if the document has a DTD. */
  attributeDefaults?: ReturnType<typeof parseAttributeDefaults>;
  openElement(tag: SaxesTagPlain, tagEnd: number): void;
  addText(text: string): void;
  closeElement(tag: SaxesTagPlain, tagEnd: number): void;
  getErrorOffsets(): Pick<SyntaxErrorContext, 'closedStart' | 'openStart' | 'lastTagEnd'>;
}

export function read(source: string, options: SyntaxOptions = {}): XmlTranscript {
  const builder = new TranscriptBuilder(source);
  const treeBuilder = new ElementTreeBuilder(builder, options.array);
  parseElements(source, treeBuilder);
  const { root, elements, attributeDefaults } = treeBuilder;
  return annotateTranscript({ ...builder.finish(root), elements, attributeDefaults }, source);
}

/** Throws a `Fault` unless `source` is well-formed. */
export function parseElements(source: string, treeBuilder: ElementHandler): void {
  // `position: false` only omits line numbers from messages; the parser still tracks its offset.
  const parser = new SaxesParser({ position: false, xmlns: false });
  // saxes emits `closetag` before it validates the name, so save the name for the error message.
  let closedName = '';
  let allowsUndeclaredEntities = false;
  parser.on('doctype', (doctype) => {
    allowsUndeclaredEntities =
      parser.xmlDecl.standalone !== 'yes' && hasExternalDeclarations(doctype);
    declareEntities(parser, doctype, source, allowsUndeclaredEntities);
    treeBuilder.attributeDefaults = parseAttributeDefaults(doctype, (literal) =>
      decodeAttributeLiteral(literal, parser.ENTITIES, handleError),
    );
  });
  parser.on('opentag', (tag) => treeBuilder.openElement(tag, parser.position));
  parser.on('text', (text) => treeBuilder.addText(text));
  parser.on('cdata', (text) => treeBuilder.addText(text));
  parser.on('closetag', (tag) => {
    closedName = tag.name;
    treeBuilder.closeElement(tag, parser.position);
  });
  const handleError = ({ message }: Error): void => {
    // If this handler returns, saxes keeps the reference as literal text.
    if (allowsUndeclaredEntities && message.startsWith('undefined entity')) return;
    const { position } = parser;
    throw createSyntaxError(message, {
      source,
      position,
      closedName,
      ...treeBuilder.getErrorOffsets(),
    });
  };
  parser.on('error', handleError);
  parser.write(source).close();
}

function decodeAttributeLiteral(
  literal: string,
  entities: SaxesParser['ENTITIES'],
  handleError: (error: Error) => void,
): string {
  const parser = new SaxesParser({ position: false, xmlns: false });
  let decodedValue = '';
  parser.ENTITIES = entities;
  parser.on('attribute', ({ value }) => {
    decodedValue = value;
  });
  parser.on('error', handleError);
  parser.write(`<a b=${literal}/>`).close();
  return decodedValue;
}

/** The parser's state at an error. All numbers are offsets in `source`. */
interface SyntaxErrorContext {
  source: string;
  position: number;
  closedName: string;
  closedStart: number;
  openStart: number;
  lastTagEnd: number;
}

/** Matches an `&` that starts no reference, or a construct in which a bare `&` is allowed. */
const AMPERSAND =
  /&(?![^\s&<>"';]+;)|<!--[\s\S]*?(?:-->|$)|<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|<\?[\s\S]*?(?:\?>|$)/g;

const HINTS: [reason: RegExp, hint: string][] = [
  [/must be at the start/, 'Remove everything before <?xml, including blank lines.'],
  [
    /only one root|outside of root/,
    'A document must have one root element: wrap the content in an element.',
  ],
  [/unquoted attribute|without value/, 'Write every attribute as name="value".'],
  [/character in tag name/, 'Escape < in text as &lt;.'],
];

function createSyntaxError(reason: string, context: SyntaxErrorContext): Fault {
  return new Fault(detectBareAmpersand(context) ?? describeParserError(reason, context));
}

/** After a bare `&`, saxes scans to the next `;` at any distance and reports an unrelated error. */
function detectBareAmpersand({
  source,
  lastTagEnd,
  position,
}: SyntaxErrorContext): Diagnostic | undefined {
  const searchStart = lastTagEnd || Math.max(0, source.lastIndexOf('<', position));
  for (const { 0: match, index } of source.slice(searchStart, position).matchAll(AMPERSAND)) {
    if (match !== '&') continue;
    const message = 'This & does not start an entity reference';
    return { code: 'unexpected', message, hint: 'Write it as &amp;.', offset: searchStart + index };
  }
  return undefined;
}

function describeParserError(reason: string, context: SyntaxErrorContext): Diagnostic {
  const { source, position } = context;
  const offset = Math.max(0, Math.min(position, source.length) - 1);
  if (reason.startsWith('unclosed tag: ')) {
    const message = `The file ends before <${reason.slice(14, 94)}> is closed`;
    return {
      code: 'unterminated',
      message,
      hint: 'The file may be truncated.',
      offset: context.openStart,
    };
  }
  if (reason.startsWith('unexpected close tag')) {
    const name = context.closedName.slice(0, 80);
    const { line } = new StringLineIndex(source).getPosition(context.closedStart);
    return {
      code: 'mismatched_tag',
      message: `Expected </${name}>, for the element opened on line ${line}`,
      hint: `Write an empty element as <${name}/>.`,
      offset: source.lastIndexOf('<', offset),
    };
  }
  if (reason.startsWith('undefined entity')) {
    const start = source.lastIndexOf('&', offset);
    return {
      code: 'unknown_entity',
      message: `The entity ${source.slice(start, position).slice(0, 80)} is not declared in this file`,
      hint: 'XML does not define HTML entities: write the character, or a numeric reference (&#160; for &nbsp;).',
      offset: start,
    };
  }
  const message = reason[0].toUpperCase() + reason.slice(1, 200).replace(/\.$/, '');
  const hint = HINTS.find(([pattern]) => pattern.test(reason))?.[1];
  return { code: 'unexpected', message, hint, offset };
}
