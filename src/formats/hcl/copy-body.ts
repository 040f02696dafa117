/** Converts HCL to HCL from the source text, which keeps literals, comments and block syntax. */

import { type EditObject, SourceValue } from '../shared/editing/source-value.ts';
import type { InMemoryReader } from '../shared/in-memory-reader.ts';
import { expandSource } from './hcl-formatter.ts';
import { isIdentifier } from './hcl-lexer.ts';
import { HclSource } from './hcl-source.ts';

/** Returns the content of a block of several lines, without the indentation of its entries. */
function copyBlockContent(hcl: HclSource, { indexPath }: SourceValue): string | undefined {
  const block = hcl.getNode(indexPath);
  const [firstEntry] = hcl.getNodeForm(block) === 'block' ? hcl.listEntries(block) : [];
  const { start, end } = hcl.getContentRange(block);
  if (!firstEntry || !hcl.layout.isAtLineStart(end)) return undefined;
  const oldIndentation = hcl.layout.getIndentation(hcl.getEntryRange(firstEntry).start);
  return hcl.readReindented(block, { start, end }, oldIndentation, '').trim();
}

/** Returns a document with the members of the object `body`, unless a key is not a valid name. */
export function copyBody(
  reader: InMemoryReader,
  body: SourceValue | EditObject,
): string | undefined {
  const hcl = new HclSource(reader);
  const { formatter, layout } = hcl;
  const content = body instanceof SourceValue && copyBlockContent(hcl, body);
  if (content) return content + layout.lineBreak;
  const members = expandSource(body) as EditObject;
  if (![...members.keys()].every(isIdentifier)) return undefined;
  const entries = formatter.formatBody(members, { enclosingTypes: [], indentation: '' });
  return (formatter.joinEntries(entries, '') + layout.lineBreak).slice(layout.lineBreak.length);
}
