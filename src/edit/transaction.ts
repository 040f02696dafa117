import type { Cursor } from '../engine/cursor/cursor.ts';
import { Fault, type MessageTemplate } from '../errors.ts';
import { createUnwritableFault, type EditRules, type EditSettings } from '../formats/format.ts';
import { normalizeSplices } from '../formats/shared/editing/splice-lists.ts';
import { getTranscriptJson, parseInMemory } from '../formats/shared/in-memory-reader.ts';
import { SourceMap } from '../formats/shared/transcript/source-map.ts';
import { Source } from '../source/source.ts';
import { ChangeAdapter } from './adapt-changes.ts';
import { splitRenameChange } from './change-builders.ts';
import { addDuplicateKeyRemovals, buildChangeTree, type Change } from './change-tree.ts';
import { computeSplices } from './compute-splices.ts';
import { type EditSummary, summarizeChange } from './edit-summary.ts';
import { ExpectedTree } from './expected-tree.ts';
import { PieceTable, type TextStore } from './piece-table.ts';
import { verifyEdit } from './verify-edit.ts';

export const MAX_LISTED_EDIT_COUNT = 200;

const MIN_BYTES_FOR_SMALL_BLOCKS = 32 * 1024;
const MIN_BLOCK_BYTES = 2048;
const MAX_BLOCK_COUNT = 128 * 1024;

/** A file with verified changes that have not been written. */
export class EditTransaction {
  text: PieceTable;
  /** The first `MAX_LISTED_EDIT_COUNT` of the `editCount` edits. */
  edits: EditSummary[] = [];
  editCount = 0;
  /** Other paths that change because a YAML alias or merge key references the edited text. */
  aliasedPaths = new Set<string>();
  /** The number of nodes that the selector matched. */
  matchCount = 0;
  /** The number of cells to which the formula guard added an apostrophe. */
  guardedCellCount = 0;
  settings: EditSettings = {};
  warning: string | undefined;
  /** Set if the changes of a program or a target value are probably a mistake. */
  reviewReason: string | undefined;
  /** Holds the new text of a streamed edit, until `close`. */
  store: TextStore | undefined;
  /** Returns a store that becomes the file, or undefined if that is not possible now. */
  openStagedText: (() => Promise<TextStore | undefined>) | undefined;
  /** Undefined until `getSource` parses the edited text. */
  private currentSource: Source | undefined;

  constructor(
    readonly original: Source,
    readonly rules: EditRules,
  ) {
    this.text = PieceTable.createFromSource(original.bytes, original.input.size);
    this.currentSource = original;
  }

  /** Returns a function that discards all later changes. */
  createCheckpoint(): () => void {
    const { text, currentSource, editCount, guardedCellCount, warning } = this;
    const edits = [...this.edits];
    const aliasedPaths = new Set(this.aliasedPaths);
    return () =>
      void Object.assign(this, {
        text,
        currentSource,
        editCount,
        guardedCellCount,
        warning,
        edits,
        aliasedPaths,
      });
  }

  /** Sets the edited text, which is parsed again if a later change needs it. */
  setText(text: PieceTable): void {
    this.text = text;
    this.currentSource = undefined;
  }

  close(): void {
    this.store?.close();
  }

  /**
   * Returns the unchanged source with an index of small blocks. A seek scans one block, and moving
   * nodes, as a sort does, takes several seeks for each.
   */
  async getRandomAccessSource(): Promise<Source> {
    const { original } = this;
    const { size } = original.input;
    if (original.isInMemory || size < MIN_BYTES_FOR_SMALL_BLOCKS) return original;
    const blockSize = Math.max(MIN_BLOCK_BYTES, 2 ** Math.ceil(Math.log2(size / MAX_BLOCK_COUNT)));
    this.currentSource = await this.parseText(this.text, { blockSize });
    return this.currentSource;
  }

  /** Returns the source with all changes applied so far. */
  async getSource(): Promise<Source> {
    this.currentSource ??= await this.parseText(this.text);
    return this.currentSource;
  }

  /** Applies `changes`, whose index paths all refer to the current tree. Throws an `unwritable` fault. */
  apply(changes: readonly Change[]): Promise<void> {
    return this.applyBatches([changes]);
  }

  /** Like `apply`, for mutually independent batches in source order. */
  async applyBatches(
    batches: Iterable<readonly Change[]> | AsyncIterable<readonly Change[]>,
  ): Promise<void> {
    const { editCount } = this;
    const nextText = this.text.derive();
    let parsedSource: Source | undefined;
    let cursor: Cursor | undefined;
    for await (const changes of batches) {
      if (changes.length === 0) continue;
      cursor ??= (await this.getSource()).createCursor();
      parsedSource = await this.stageChanges(changes, cursor, nextText);
    }
    if (this.editCount === editCount) return;
    this.text = nextText.finish();
    this.currentSource = parsedSource;
  }

  /**
   * Verifies `changes` and adds their splices to `nextText`. Returns the parsed result if no part
   * of it was elided.
   */
  private async stageChanges(
    changes: readonly Change[],
    cursor: Cursor,
    nextText: PieceTable,
  ): Promise<Source | undefined> {
    const source = await this.getSource();
    const { encoding } = this.original.input;
    const editor = this.rules.createEditor(source.reader, { ...this.settings, encoding });
    const adapter = new ChangeAdapter(editor, cursor, changes);
    const { root, effectiveChanges } = buildChangeTree(
      addDuplicateKeyRemovals(adapter.adaptChanges(), cursor),
    );
    if (effectiveChanges.length === 0) return undefined;
    const splices = computeSplices(source, editor, root, adapter.movedPaths);
    const expectedTree = new ExpectedTree(cursor, getTranscriptJson(source.reader), editor, root);
    const result = await this.parseText(
      this.text
        .derive()
        .splice(normalizeSplices([...splices, ...expectedTree.elisions]))
        .finish(),
    );
    const hasSharedText = effectiveChanges.some((change) => isTextShared(source, cursor, change));
    for (const path of verifyEdit(result, expectedTree, editor, hasSharedText))
      this.aliasedPaths.add(path);
    this.listChanges(effectiveChanges, cursor, source);
    this.warning ??= editor.warning;
    this.editCount += countEdits(effectiveChanges);
    this.guardedCellCount += editor.guardedCellCount ?? 0;
    nextText.splice(splices);
    return editor.elideSiblings ? undefined : result;
  }

  /** Adds to `edits` as many of `changes` as its limit allows. `cursor` is in `source`. */
  listChanges(changes: readonly Change[], cursor: Cursor, { reader }: Source): void {
    for (const change of changes) {
      if (this.edits.length >= MAX_LISTED_EDIT_COUNT) break;
      const isRename = change.op === 'rename' && cursor.seek(change.indexPath);
      for (const part of isRename ? splitRenameChange(cursor, change.key) : [change])
        this.edits.push(summarizeChange(part, cursor, reader.positions));
    }
    this.edits.length = Math.min(this.edits.length, MAX_LISTED_EDIT_COUNT);
  }

  /** Throws an `unwritable` fault if `text` is invalid. */
  async parseText(
    text: PieceTable,
    { blockSize = this.original.settings.blockSize } = {},
  ): Promise<Source> {
    const { file, format, context } = this.original;
    const settings = { ...this.original.settings, blockSize };
    const parser = await format.loadReader();
    try {
      const reader =
        'read' in parser
          ? parseInMemory(parser.read, text, text.size, { ...settings, file })
          : parser.readBlocks(text, settings);
      const input = { bytes: text, size: text.size, close(): void {} };
      const source = new Source({ file, format, settings, context, input, reader });
      await source.scanAvailable();
      return source;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      if (error.kind === 'needs_input') {
        const hint: MessageTemplate = (formatOption) =>
          `Specify the table dialect with ${formatOption('headerRow')}, ${formatOption('header', false)} or ${formatOption('separator')}.`;
        throw createUnwritableFault('The dialect of the edited table would be ambiguous', hint);
      }
      if (error.kind === 'usage') throw error;
      const hint =
        error.init.code === 'unknown_alias' ? 'Change or delete the alias first.' : undefined;
      throw createUnwritableFault(`The result would not parse (${error.message})`, hint);
    }
  }
}

/** A rename is reported as the removal of one path and the insertion of another. */
export function countEdits(changes: readonly Change[]): number {
  let count = changes.length;
  for (const { op } of changes) if (op === 'rename') count++;
  return count;
}

/** Returns true if other paths can reference the text that the change modifies. */
export function isTextShared(
  { reader }: Source,
  cursor: Cursor,
  { op, indexPath }: Pick<Change, 'op' | 'indexPath'>,
): boolean {
  if (!(reader.positions instanceof SourceMap)) return false;
  cursor.seek(indexPath);
  const { isShared: hasSharedText, isAlias } = reader.positions.getSpan(cursor.nodeStartOffset);
  return hasSharedText || (isAlias && op === 'insert');
}
