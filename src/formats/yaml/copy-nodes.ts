/** Writes YAML documents from source text, which keeps literals, tags, comments and child order. */
import type { CopyTree } from './copy-tree.ts';
import { indentLines } from './line-indentation.ts';
import { INDENT_WIDTH, NodeCopier } from './node-copier.ts';
import { TreeFormatter, type TreeOptions } from './tree-formatter.ts';
import type { YamlDocument, YamlStream } from './yaml-stream.ts';

const DOCUMENT_MARKER = /^(?:(?:---|\.\.\.)(?!\S)|[%\ufeff])/;

function ensureFinalLineBreak(text: string): string {
  return text === '' || /[\r\n]$/.test(text) ? text : `${text}\n`;
}

/** Copies whole documents, with the comments before and after their root nodes. */
function formatYamlDocuments(
  stream: YamlStream,
  documents: readonly YamlDocument[],
  copyContent = ({ contentStart, end }: YamlDocument): string =>
    new NodeCopier(stream).copyRange(contentStart, end),
): string {
  const { source } = stream.builder;
  const texts = documents.map((document, index) => {
    const { root, start, contentStart, version } = document;
    const comments = source.slice(start, contentStart).match(/^#.*/gm) ?? [];
    const content = ensureFinalLineBreak(copyContent(document));
    const isOnMarkerLine = contentStart > start && !/^[\r\n]/.test(content);
    const directive = version ? `${index > 0 ? '...\n' : ''}%YAML ${version}\n` : '';
    const needsMarker = index > 0 || version || isOnMarkerLine || stream.getLiteral(root) === '';
    const prefix = comments.map((comment) => `${comment}\n`).join('');
    if (!needsMarker) return prefix + content.replace(/^[\r\n]+/, '');
    return `${prefix}${directive}---${contentStart > start ? '' : '\n'}${content || '\n'}`;
  });
  return texts.join('');
}

/** Returns a selector's matches as documents if all of them are, and otherwise as a sequence. */
export function formatYamlMatches(stream: YamlStream, matches: CopyTree[]): string | undefined {
  const documents = matches.flatMap((match) => findRootDocument(stream, match) ?? []);
  return documents.length > 0 && documents.length === matches.length && stream.documents.length > 1
    ? formatYamlDocuments(stream, documents)
    : formatYamlTree(stream, matches);
}

function findRootDocument(stream: YamlStream, tree: CopyTree): YamlDocument | undefined {
  const document = typeof tree === 'number' ? stream.findDocument(tree) : undefined;
  return document?.root === tree ? document : undefined;
}

/**
 * Returns `tree` as YAML text that starts in column 0 and ends with a line break. It is one
 * document, unless `tree` is the root of a file of several. Returns undefined if the nodes come
 * from documents of different YAML versions, whose literals cannot share a document.
 */
export function formatYamlTree(
  stream: YamlStream,
  tree: CopyTree,
  options: TreeOptions = {},
): string | undefined {
  if (tree === stream.root)
    return ensureFinalLineBreak(stream.builder.source.slice(stream.start, stream.end));
  const document = findRootDocument(stream, tree);
  if (document) return formatYamlDocuments(stream, [document]);
  const formatter = new TreeFormatter(stream, options);
  const editedDocument = formatter.findEditedDocument(tree);
  if (editedDocument) {
    const content = formatter.formatEditedDocument(editedDocument, tree);
    return formatter.hasMixedVersions
      ? undefined
      : formatYamlDocuments(stream, [editedDocument], () => content);
  }
  let lines = formatter.formatRoot(tree);
  if (lines.some((line) => DOCUMENT_MARKER.test(line))) lines = indentLines(lines, INDENT_WIDTH);
  if (formatter.hasMixedVersions) return undefined;
  return `${formatter.versions.has('1.1') ? '%YAML 1.1\n---\n' : ''}${lines.join('\n')}\n`;
}
