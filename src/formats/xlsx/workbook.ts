/** Reads the parts that all sheets depend on: the sheet list, styles and shared strings. */
import { posix } from 'node:path';
import { Fault } from '../../errors.ts';
import { assertHeapNotExhausted } from '../shared/transcript/resource-limits.ts';
import { getBuiltInTemporalType, getTemporalType, type TemporalType } from './number-formats.ts';
import { type PartHandler, PartScanner } from './part-scanner.ts';
import { decodeCharacterEscapes, RichTextBuilder } from './rich-text.ts';
import { createCorruptWorkbookFault, type ZipArchive } from './zip-archive.ts';

const CHUNKS_PER_HEAP_CHECK = 16;

export interface Sheet {
  name: string;
  partName: string;
}

export interface Workbook {
  /** In tab order, including hidden sheets and excluding charts. */
  sheets: Sheet[];
  is1904: boolean;
  /** By the index of a cell's style. */
  temporalTypes: Array<TemporalType | undefined>;
  /** As JSON. */
  sharedStrings: string[];
}

interface Relationship {
  /** The last segment of the type's URI, which is the same in Transitional and Strict files. */
  type: string;
  partName: string;
}

async function scanPart(archive: ZipArchive, name: string, handler: PartHandler): Promise<void> {
  const scanner = new PartScanner(name, handler);
  let chunkCount = 0;
  for await (const chunk of archive.readEntry(name)) {
    scanner.write(chunk);
    if (++chunkCount % CHUNKS_PER_HEAP_CHECK === 0) assertHeapNotExhausted(0, `The part ${name}`);
  }
  scanner.end();
}

/** Returns the relationships of a part by identifier. The package's own have the empty name. */
async function readRelationships(
  archive: ZipArchive,
  partName: string,
): Promise<Map<string | undefined, Relationship>> {
  const { dir, base } = posix.parse(partName);
  const name = posix.join(dir, '_rels', `${base}.rels`);
  const relationships = new Map<string | undefined, Relationship>();
  if (!archive.hasEntry(name)) return relationships;
  await scanPart(archive, name, {
    openElement(element, tag) {
      if (element !== 'Relationship') return;
      relationships.set(tag.getAttribute('Id'), {
        type: posix.basename(tag.getAttribute('Type') ?? ''),
        partName: posix.resolve('/', dir, tag.getAttribute('Target') ?? '').slice(1),
      });
    },
  });
  return relationships;
}

function findPartName(relationships: Map<unknown, Relationship>, type: string): string | undefined {
  return [...relationships.values()].find((relationship) => relationship.type === type)?.partName;
}

function createStylesHandler({ temporalTypes }: Workbook): PartHandler {
  const customTypes = new Map<number, TemporalType | undefined>();
  let listName = '';
  return {
    openElement(name, tag) {
      if (name === 'numFmts' || name === 'cellXfs') listName = name;
      const id = Number(tag.getAttribute('numFmtId'));
      if (name === 'numFmt' && listName === 'numFmts')
        customTypes.set(id, getTemporalType(tag.getAttribute('formatCode') ?? ''));
      if (name === 'xf' && listName === 'cellXfs')
        temporalTypes.push(customTypes.has(id) ? customTypes.get(id) : getBuiltInTemporalType(id));
    },
    closeElement(name) {
      if (name === listName) listName = '';
    },
  };
}

function createSharedStringsHandler({ sharedStrings }: Workbook): PartHandler {
  const builder = new RichTextBuilder();
  return {
    openElement: (name) => builder.openElement(name),
    closeElement(name, text) {
      if (name === 'si') sharedStrings.push(builder.flushJson());
      else builder.closeElement(name, text);
    },
  };
}

export async function readWorkbook(archive: ZipArchive): Promise<Workbook> {
  const partName =
    findPartName(await readRelationships(archive, ''), 'officeDocument') ?? 'xl/workbook.xml';
  if (!archive.hasEntry(partName)) {
    const message = 'The file is a ZIP archive that contains no workbook';
    throw new Fault({ code: 'binary', message, facts: { detectedFormat: 'zip' } });
  }
  const relationships = await readRelationships(archive, partName);
  const workbook: Workbook = { sheets: [], is1904: false, temporalTypes: [], sharedStrings: [] };
  await scanPart(archive, partName, {
    openElement(element, tag) {
      if (element === 'workbookPr')
        workbook.is1904 ||= /^(?:1|true)$/.test(tag.getAttribute('date1904') ?? '');
      if (element !== 'sheet') return;
      const name = decodeCharacterEscapes(tag.getAttribute('name') ?? '');
      const id = tag.getAttribute('id');
      const target = relationships.get(id);
      // The sheet of a macro module has an empty identifier.
      if (!target && id !== '')
        throw createCorruptWorkbookFault(`the sheet ${JSON.stringify(name)} has no part`);
      if (target?.type === 'worksheet') workbook.sheets.push({ name, partName: target.partName });
    },
  });
  const stylesName = findPartName(relationships, 'styles');
  if (stylesName) await scanPart(archive, stylesName, createStylesHandler(workbook));
  const stringsName = findPartName(relationships, 'sharedStrings');
  // Some writers declare this part, and omit it if no cell refers to it.
  if (stringsName && archive.hasEntry(stringsName))
    await scanPart(archive, stringsName, createSharedStringsHandler(workbook));
  return workbook;
}
