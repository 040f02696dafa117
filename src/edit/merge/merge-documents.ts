/**
 * Merges three versions of a document. The merge runs once with each side deciding the conflicts.
 * Both results are verified, and their differences are the conflict regions.
 */
import { readRange } from '../../engine/byte-source.ts';
import { Fault } from '../../errors.ts';
import type { InMemoryReader } from '../../formats/shared/in-memory-reader.ts';
import { tryApplyDifferences } from './apply-differences.ts';
import { matchDescendants } from './match-children.ts';
import {
  formatNodePath,
  isContainer,
  isTable,
  type MergeNode,
  readNodeTree,
  type Side,
  SignatureTable,
  type ValueNode,
  type Versions,
} from './merge-node.ts';
import { renderSegment, SegmentMerger } from './merge-segments.ts';
import { mapVersions, mergeLines } from './merge-text.ts';
import { type MergeConflict, type NodeTexts, ValueMerger } from './merge-values.ts';
import { type ContentOptions, withParsedContent } from './parse-content.ts';
import { SegmentedText, type SegmentSyntax } from './text-segments.ts';

const SYNTAX_BY_FORMAT: Record<string, SegmentSyntax> = {
  yaml: 'yaml',
  xml: 'xml',
  plist: 'plist',
  toml: 'sections',
  hcl: 'blocks',
  ini: 'sections',
  env: 'sections',
  properties: 'sections',
  csv: 'table',
  tsv: 'table',
};
const WORD = /[\p{L}\p{N}_]+/gu;

/** The merged text with each side deciding the conflicts. The two are equal if there are none. */
export interface MergedTexts extends Record<Side, string> {
  conflicts: MergeConflict[];
}

function stringifyTree(node: ValueNode): string {
  if (!isContainer(node)) return node.json;
  const members = node.children.map(
    (child) =>
      (child.key === undefined ? '' : `${JSON.stringify(child.key)}:`) + stringifyTree(child),
  );
  return node.children[0]?.key === undefined ? `[${members}]` : `{${members}}`;
}

/** Returns the innermost node of `actual` that contains all its differences from `expected`. */
function findMismatch(actual: MergeNode, expected: ValueNode): MergeNode {
  if (actual.children.length !== expected.children.length) return actual;
  const indexes = [...actual.children.keys()].filter(
    (index) => actual.children[index].signature !== expected.children[index].signature,
  );
  const [index] = indexes;
  return indexes.length === 1
    ? findMismatch(actual.children[index], expected.children[index])
    : actual;
}

/** True if every row has every column. */
function isRectangular({ children: rows }: ValueNode): boolean {
  const columns = new Set(rows.flatMap((row) => row.children.map(({ key }) => key)));
  return rows.every((row) => row.children.length === columns.size);
}

/** Counts the headings and front matter keys of a Markdown text that repeat an earlier one. */
function countRepeatedLabels(text: string): number {
  const labels = text.match(/^(?:#+ .*|[ \t]*[\w-]+:(?=\s))/gm) ?? [];
  return labels.length - new Set(labels).size;
}

function containsAllWords(text: string, requiredText: string): boolean {
  // Most lines are in both, and comparing lines is faster than matching words.
  const lines = new Set(text.split('\n'));
  const otherLines = requiredText.split('\n').filter((line) => !lines.has(line));
  const requiredWords = otherLines.join(' ').match(WORD);
  if (!requiredWords) return true;
  const words = new Set(text.match(WORD));
  return requiredWords.every((word) => words.has(word));
}

/** One parsed version. */
interface ParsedVersion {
  text: string;
  tree: MergeNode;
  isSequence: boolean;
  segmented?: SegmentedText;
}

class DocumentMerger implements NodeTexts {
  private readonly signatures: SignatureTable;
  private readonly syntax: SegmentSyntax;
  private readonly versionsByRoot = new Map<MergeNode, ParsedVersion>();
  private mismatchPath = '.';

  constructor(
    private readonly texts: Versions<string>,
    private readonly formatName: string,
    private readonly options: ContentOptions,
  ) {
    this.syntax = SYNTAX_BY_FORMAT[formatName] ?? 'nested';
    this.signatures = new SignatureTable(this.syntax === 'xml');
  }

  async merge(): Promise<MergedTexts> {
    const { texts } = this;
    // git passes an empty base if both sides added the file.
    const base = /\S/.test(texts.base) ? await this.parseVersion(texts.base) : undefined;
    const ours = await this.parseVersion(texts.ours);
    const theirs = await this.parseVersion(texts.theirs);
    ours.tree.identity = base?.tree;
    theirs.tree.identity = base?.tree ?? ours.tree;
    const hasContiguousNodes = this.syntax === 'nested' || this.syntax === 'yaml';
    matchDescendants(base?.tree, ours.tree, theirs.tree, hasContiguousNodes ? texts : undefined);
    const result: MergedTexts = { ours: '', theirs: '', conflicts: [] };
    for (const side of ['ours', 'theirs'] as const) {
      const values = new ValueMerger(side, this.signatures, this);
      const expected = values.mergeNode(base?.tree, ours.tree, theirs.tree);
      const valueConflicts = [...values.conflicts];
      const prose = this.tryMergeProse(valueConflicts);
      if (prose !== undefined) return { ours: prose, theirs: prose, conflicts: [] };
      const segments = {
        base: base && this.getSegments(base).root,
        ours: this.getSegments(ours).root,
        theirs: this.getSegments(theirs).root,
      };
      let text: string | undefined = new SegmentMerger(values, this.syntax).mergeRoot(segments);
      // The cells of a row are merged by the table's editor, so its text conflicts are not final.
      let conflicts = this.syntax === 'table' ? valueConflicts : values.conflicts;
      if (this.syntax === 'table') text = await this.mergeCells(text, expected, [ours, theirs]);
      if (text === undefined || !(await this.verifyText(text, expected, side, conflicts))) {
        const lineMerge = this.mergeByLine(side);
        conflicts =
          valueConflicts.length === 0 && lineMerge.hasConflict
            ? [{ path: this.mismatchPath, reason: 'text' }]
            : valueConflicts;
        if (!(await this.verifyText(lineMerge.text, expected, side, conflicts)))
          return this.createUnverifiedResult(valueConflicts);
        text = lineMerge.text;
      }
      if (side === 'ours' && conflicts.length === 0) {
        if (this.syntax === 'blocks') text = await this.restoreAlignment(text);
        return { ours: text, theirs: text, conflicts };
      }
      result[side] = text;
      result.conflicts = result.conflicts.concat(conflicts);
    }
    return result;
  }

  getNormalizedText(node: MergeNode): string {
    const { segments } = this.getSegments(this.getVersion(node));
    const collectText = (ancestor: MergeNode): string => {
      const segment = segments.get(ancestor);
      if (segment && !segment.isSection) return Object.values(renderSegment(segment)).join('');
      return (
        (segment ? segment.leadingTrivia + segment.openingText : '') +
        ancestor.children.map(collectText).join('')
      );
    };
    // Removing the first YAML document also removes the marker of the second.
    return collectText(node).replace(/^---$|[\s,]+?/gm, '');
  }

  isMultilineLiteral(node: MergeNode): boolean {
    return this.getVersion(node).text.slice(node.valueStart, node.end).includes('\n');
  }

  /** Call after matching, which collapses nodes. */
  private getSegments(version: ParsedVersion): SegmentedText {
    const { text, tree, isSequence } = version;
    version.segmented ??= new SegmentedText(text, tree, this.syntax, isSequence);
    return version.segmented;
  }

  /** Aligns the `=` in the merged HCL `text`, if they are aligned throughout both sides. */
  private async restoreAlignment(text: string): Promise<string> {
    const { realignSource } = await import('../../formats/hcl/realign.ts');
    const realignText = (content: string): Promise<string> =>
      withParsedContent(content, this.options, ({ reader }) =>
        realignSource(reader as InMemoryReader),
      );
    for (const side of [this.texts.ours, this.texts.theirs])
      if ((await realignText(side)) !== side) return text;
    return realignText(text);
  }

  private getVersion(node: MergeNode): ParsedVersion {
    let root = node;
    while (root.parent) root = root.parent;
    return this.versionsByRoot.get(root) as ParsedVersion;
  }

  private parseVersion(text: string): Promise<ParsedVersion> {
    return withParsedContent(text, this.options, (source) => {
      const tree = readNodeTree(source, text, this.signatures);
      const isSequence = source.reader.tree.isSequence || isTable(source);
      const version = { text, tree, isSequence };
      this.versionsByRoot.set(tree, version);
      return version;
    });
  }

  /** Edits the cells of a table to `expected`. Returns undefined if a row would lack a column. */
  private async mergeCells(
    text: string,
    expected: ValueNode,
    sides: ParsedVersion[],
  ): Promise<string | undefined> {
    if (!isRectangular(expected) && sides.every(({ tree }) => isRectangular(tree)))
      return undefined;
    const targetOptions = { name: 'merged.json', readOptions: {} };
    try {
      return await withParsedContent(stringifyTree(expected), targetOptions, (target) =>
        withParsedContent(text, this.options, async (source) => {
          const edited = (await tryApplyDifferences(source, target))?.text;
          return edited && readRange(edited, 0, edited.size).toString();
        }),
      );
    } catch (error) {
      if (error instanceof Fault) return undefined;
      throw error;
    }
  }

  /**
   * In Markdown, a new heading or blank line restructures the text around it, which the tree shows
   * as a removal. Changes to different lines are therefore merged by line, unless that repeats a
   * heading or the sides set one node differently.
   */
  private tryMergeProse(conflicts: readonly MergeConflict[]): string | undefined {
    if (this.formatName !== 'markdown' || conflicts.some(({ reason }) => reason === 'value'))
      return undefined;
    const { text, hasConflict } = this.mergeByLine('ours');
    const maxRepeatCount = Math.max(
      countRepeatedLabels(this.texts.ours),
      countRepeatedLabels(this.texts.theirs),
    );
    return hasConflict || countRepeatedLabels(text) > maxRepeatCount ? undefined : text;
  }

  private mergeByLine(side: Side): { text: string; hasConflict: boolean } {
    let hasConflict = false;
    const text = mergeLines(this.texts, (region) => {
      hasConflict = true;
      return region[side];
    });
    return { text, hasConflict };
  }

  /**
   * Returns true if `text` parses to `expected`, and has every word that a side introduced. The
   * second test covers comments and literals. With `conflicts`, it applies only to `side`.
   */
  private async verifyText(
    text: string,
    expected: ValueNode,
    side: Side,
    conflicts: readonly MergeConflict[],
  ): Promise<boolean> {
    try {
      const actual = await withParsedContent(text, this.options, (source) =>
        readNodeTree(source, text, this.signatures),
      );
      if (actual.signature !== expected.signature) {
        this.mismatchPath = formatNodePath(findMismatch(actual, expected));
        return false;
      }
    } catch (error) {
      if (error instanceof Fault) return false;
      throw error;
    }
    const { base, ours, theirs } = this.texts;
    const requiredText = conflicts.length > 0 ? this.texts[side] : `${ours}\n${theirs}`;
    return containsAllWords(`${base}\n${text}`, requiredText);
  }

  /** Marks the overlapping lines, or if there are none, each line that THEIRS changed. */
  private createUnverifiedResult(conflicts: MergeConflict[]): MergedTexts {
    const merged = { ours: this.mergeByLine('ours').text, theirs: this.mergeByLine('theirs').text };
    const hasOverlap = merged.ours !== merged.theirs;
    return {
      ours: hasOverlap ? merged.ours : this.texts.ours,
      theirs: hasOverlap || merged.theirs !== this.texts.ours ? merged.theirs : this.texts.theirs,
      conflicts:
        conflicts.length > 0 ? conflicts : [{ path: this.mismatchPath, reason: 'invalid' }],
    };
  }
}

/** Removes repetitions, and the text conflicts that are part of a node's value conflict. */
function removeRedundantConflicts(conflicts: readonly MergeConflict[]): MergeConflict[] {
  const valuePaths = new Set(
    conflicts
      .filter(({ reason }) => reason !== 'text')
      .flatMap(({ path }) => [path, path.replace(/\."[@#][^"]*"$/, '')]),
  );
  const distinctConflicts = new Map(
    conflicts.map((conflict) => [conflict.reason + conflict.path, conflict]),
  );
  return [...distinctConflicts.values()].filter(
    ({ path, reason }) => reason !== 'text' || !valuePaths.has(path),
  );
}

/**
 * Merges `texts` of the format `formatName`. Line terminators and the final newline are merged as
 * properties of the whole file. Throws a `Fault` if a version does not parse.
 */
export async function mergeDocuments(
  texts: Versions<string>,
  formatName: string,
  options: ContentOptions,
): Promise<MergedTexts> {
  const mergeFlag = (hasFlag: (text: string) => boolean): boolean => {
    const { base, ours, theirs } = mapVersions(texts, hasFlag);
    return ours === base ? theirs : ours;
  };
  const hasMixedTerminators = Object.values(texts).some(
    (text) => text.includes('\r\n') && /(?<!\r)\n/.test(text),
  );
  const usesCrlf = !hasMixedTerminators && mergeFlag((text) => text.includes('\r\n'));
  const hasFinalNewline = mergeFlag((text) => text.endsWith('\n'));
  const normalizedTexts = mapVersions(texts, (text) => {
    const lines = hasMixedTerminators ? text : text.replaceAll('\r\n', '\n');
    return lines === '' || lines.endsWith('\n') ? lines : `${lines}\n`;
  });
  const restoreTerminators = (text: string): string => {
    const lines = hasFinalNewline ? text : text.replace(/\r?\n$/, '');
    return usesCrlf ? lines.replaceAll('\n', '\r\n') : lines;
  };
  const { ours, theirs, conflicts } = await new DocumentMerger(
    normalizedTexts,
    formatName,
    options,
  ).merge();
  return {
    ours: restoreTerminators(ours),
    theirs: restoreTerminators(theirs),
    conflicts: ours === theirs ? [] : removeRedundantConflicts(conflicts),
  };
}
