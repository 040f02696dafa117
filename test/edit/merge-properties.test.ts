/** Merges random edits of a model document, and compares the text with the model that has both. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeDocuments } from '../../src/edit/merge/merge-documents.ts';
import { findFormatByFileName } from '../../src/formats/registry.ts';

interface Member {
  key: string;
  literal: string;
  comment?: string | undefined;
  members?: Member[];
  isList?: boolean;
}

type Renderer = (members: Member[]) => string;

function renderComment({ comment }: Member, prefix: string, suffix = ''): string {
  return comment ? `${prefix}${comment}${suffix}\n` : '';
}

function renderJsonc(members: Member[], indent = '', isList = false): string {
  const lines = members.map((member, index) => {
    const value = member.members
      ? renderJsonc(member.members, `${indent}  `, member.isList)
      : member.literal;
    const comma = index < members.length - 1 ? ',' : '';
    const comment = member.comment ? ` // ${member.comment}` : '';
    return `${indent}  ${isList ? '' : `"${member.key}": `}${value}${comma}${comment}\n`;
  });
  return `${isList ? '[' : '{'}\n${lines.join('')}${indent}${isList ? ']' : '}'}`;
}

function renderCompactJson(members: Member[], isList = false): string {
  const texts = members.map(
    (member) =>
      (isList ? '' : `"${member.key}":`) +
      (member.members ? renderCompactJson(member.members, member.isList) : member.literal),
  );
  return isList ? `[${texts}]` : `{${texts}}`;
}

function renderYaml(members: Member[], indent = '', isList = false): string {
  const renderMember = (member: Member): string =>
    renderComment(member, `${indent}# `) +
    (isList ? `${indent}-` : `${indent}${member.key}:`) +
    (member.members
      ? `\n${renderYaml(member.members, `${indent}  `, member.isList)}`
      : ` ${member.literal}\n`);
  return members.map(renderMember).join('');
}

function renderXml(members: Member[], indent = ' ', isList = false): string {
  const renderMember = (member: Member): string => {
    const name = isList ? 'item' : member.key;
    const content = member.members
      ? `\n${renderXml(member.members, `${indent} `, member.isList)}${indent}`
      : member.literal;
    return `${renderComment(member, `${indent}<!-- `, ' -->')}${indent}<${name}>${content}</${name}>\n`;
  };
  return members.map(renderMember).join('');
}

function renderAssignments(members: Member[]): string {
  return members
    .map((member) =>
      member.members
        ? renderAssignments(member.members)
        : `${renderComment(member, '# ')}${member.key}=${member.literal}\n`,
    )
    .join('');
}

function renderSections(members: Member[]): string {
  const sections = members.filter((member) => member.members);
  const renderSection = (section: Member): string =>
    `\n${renderComment(section, '# ')}[${section.key}]\n${renderAssignments(section.members!)}`;
  return (
    renderAssignments(members.filter((member) => !member.members)) +
    sections.map(renderSection).join('')
  );
}

function listLeaves(members: Member[]): Member[] {
  return members.flatMap((member) => (member.members ? listLeaves(member.members) : [member]));
}

const RENDERERS: Record<string, Renderer> = {
  'a.jsonc': renderJsonc,
  'a.json5': renderJsonc,
  'a.json': renderCompactJson,
  'a.yaml': renderYaml,
  'a.xml': (members) => `<r>\n${renderXml(members)}</r>\n`,
  'a.toml': renderSections,
  'a.ini': renderSections,
  '.env': renderAssignments,
  'a.properties': renderAssignments,
  'a.jsonl': (members) =>
    listLeaves(members)
      .map(({ key, literal }) => `{"id":"${key}","v":${literal}}\n`)
      .join(''),
  'a.csv': (members) =>
    `id,v\n${listLeaves(members)
      .map(({ key, literal }) => `${key},${literal}\n`)
      .join('')}`,
};

const editArbitrary = fc.record({
  action: fc.constantFrom('none', 'value', 'comment', 'remove', 'insert', 'conflict'),
  side: fc.constantFrom('ours', 'theirs'),
});
type Edit = typeof editArbitrary extends fc.Arbitrary<infer Item> ? Item : never;
const containersArbitrary = fc.array(
  fc.record({
    isList: fc.boolean(),
    edits: fc.array(editArbitrary, { minLength: 1, maxLength: 5 }),
  }),
  { minLength: 1, maxLength: 3 },
);

/** Returns the members of one container with the edits of `sides`. The first side decides conflicts. */
function buildMembers(edits: Edit[], offset: number, sides: string[], isList: boolean): Member[] {
  const members = edits.flatMap(({ action, side }, index): Member[] => {
    const id = offset + index;
    const member = { key: `k${id}`, literal: `${id}`, comment: id % 2 ? `note${id}` : undefined };
    // Without an unchanged sibling, the edits of two list items have several interpretations.
    const separator = isList ? [{ key: `s${id}`, literal: `${id}.25` }] : [];
    if (action === 'conflict' && sides.length > 0)
      return [{ ...member, literal: `${id}.${sides[0].length}` }, ...separator];
    if (!sides.includes(side)) return [member, ...separator];
    if (action === 'value') return [{ ...member, literal: `${id}.50` }, ...separator];
    if (action === 'comment') return [{ ...member, comment: `${side}${id}` }, ...separator];
    if (action === 'remove') return separator;
    const addition = { key: `k${id}n`, literal: `${id}e1`, comment: `added${id}` };
    return [member, ...(action === 'insert' ? [addition] : []), ...separator];
  });
  return [{ key: `k${offset - 1}`, literal: '0' }, ...members];
}

test.each(Object.keys(RENDERERS))('%s has the text of both sides', async (name) => {
  const format = findFormatByFileName(name)!.name;
  await fc.assert(
    fc.asyncProperty(containersArbitrary, async (containers) => {
      const renderVersion = (...sides: string[]): string =>
        RENDERERS[name](
          containers.map(({ isList, edits }, index) => ({
            key: `c${index}`,
            literal: '',
            isList,
            members: buildMembers(edits, 101 + index * 10, sides, isList),
          })),
        );
      const texts = {
        base: renderVersion(),
        ours: renderVersion('ours'),
        theirs: renderVersion('theirs'),
      };
      const merged = await mergeDocuments(texts, format, { name, readOptions: {} });
      expect(merged.ours).toBe(renderVersion('ours', 'theirs'));
      expect(merged.theirs).toBe(renderVersion('theirs', 'ours'));
      expect(merged.conflicts).toHaveLength(
        containers.flatMap(({ edits }) => edits).filter(({ action }) => action === 'conflict')
          .length,
      );
    }),
    { seed: 1, numRuns: 25 },
  );
});
