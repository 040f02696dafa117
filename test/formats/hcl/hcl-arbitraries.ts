// biome-ignore-all lint/suspicious/noTemplateCurlyInString: HCL has the same syntax
/** Generates HCL documents in irregular layouts, and values that require escaping or heredocs. */
import fc from 'fast-check';

// biome-ignore format: a table
const TEXT_PARTS = [
  '$', '%', '{', '}', '${', '%{', '${x}', '"', '\\', '\n', '\r\n', ' ', '\t', '\x01', '#', '/*',
  '~', 'a', 'é', '😀', 'EOT', 'EOT\n', '\n  ', '<<E', 'for', '1', '\u00a0', '\u2028',
];

// biome-ignore format: a table
const EXPRESSIONS = [
  '01', '-2.50', '1e3', 'true', 'null', '"a"', '"# $${b}"', '"$${c}"', '"${d}"', '"e-${f}"', 'var.g',
  '[1][0]', 'h ? 1 : 2', '[for i in j : i]', 'k(\n  1, # l\n)', '(\n m\n)', '"%{ if n }o%{ endif }"',
];
const HEREDOCS = ['<<E\n # p\nE', '<<-E\n    q\n\n  E', '<<E\n${r}\nE', 's ? "" : <<E\nt\nE'];

const textArbitrary = fc
  .array(fc.constantFrom(...TEXT_PARTS), { maxLength: 6 })
  .map((parts) => parts.join(''));

/** JSON values whose strings and keys come from `strings`. */
export function createValueArbitrary(strings: fc.Arbitrary<string>): fc.Arbitrary<unknown> {
  const keys = fc.oneof(fc.constantFrom('a', 'bbb', 'for', 'null', 'x-y'), strings);
  return fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(strings, fc.constantFrom(null, true, 0, -1.5)),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(keys, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;
}

export const stringArbitrary = fc.oneof(
  textArbitrary,
  textArbitrary.map((text) => `${text}\n`),
  fc
    .constantFrom(...EXPRESSIONS, ...HEREDOCS.map((text) => `${text}\n`))
    .map((text) => `\${${text}}`),
);

class DocumentGenerator {
  private nameCount = 0;

  constructor(private readonly random: Iterator<number>) {}

  generateBody(depth: number): string {
    const indentation = '  '.repeat(depth);
    return this.generateList(() => {
      const leadingTrivia = this.chooseItem(['', '', '', '\n', '# u\n', '/* v\n */\n', '// w\n\n']);
      const statement =
        depth < 2 && this.chooseItem([true, false])
          ? this.generateBlock(depth) + this.chooseItem(['', ' # x'])
          : this.generatePair('=', depth, ['', '', ' # y', ' /* z */']);
      return `${leadingTrivia}${indentation}${statement}\n`;
    }).join('');
  }

  private generateBlock(depth: number): string {
    const header = this.chooseItem([
      'i',
      'i',
      'r "a" "x"',
      'r a "y"',
      'r "b" "x"',
      'v "a"',
      'v "b"',
    ]);
    const body = this.chooseItem([
      () => '',
      () => ` n = ${this.chooseItem(EXPRESSIONS)} `,
      () => `\n${this.generateBody(depth + 1)}${'  '.repeat(depth)}`,
      () => ` # s\n${this.generateBody(depth + 1)}`,
    ]);
    return `${header} {${body()}}`;
  }

  /** `suffixes` can follow the value, unless it is a heredoc. */
  private generatePair(operator: string, depth: number, suffixes: string[]): string {
    const name = `${this.chooseItem(['k', 'key'])}${this.nameCount++}${this.chooseItem([' ', ' ', '', '   '])}`;
    const isHeredoc = this.chooseItem([true, false, false, false, false]);
    const value = isHeredoc
      ? this.chooseItem(HEREDOCS)
      : this.generateValue(depth) + this.chooseItem(suffixes);
    return `${name}${operator} ${value}`;
  }

  private generateValue(depth: number): string {
    if (depth > 2) return this.chooseItem(EXPRESSIONS);
    const generateItem = (): string => this.generateValue(depth + 1);
    const generateMember = (): string =>
      this.generatePair(this.chooseItem(['=', '=', ':']), depth + 1, [
        '',
        ',',
        ', # m',
        ', j = 1'.replace('j', `j${this.nameCount}`),
      ]);
    return this.chooseItem([
      () => this.chooseItem(EXPRESSIONS),
      () => this.chooseItem(EXPRESSIONS),
      () => `[${this.generateList(generateItem).join(', ')}]`,
      () =>
        `[\n${this.generateList(() => `  ${this.chooseItem([generateItem, () => `${HEREDOCS[0]}\n`])()},${this.chooseItem(['', ' # t'])}\n`).join('')}]`,
      () => `{${this.generateList(() => ` m${this.nameCount++} = ${generateItem()}`).join(',')} }`,
      () => `{\n${this.generateList(() => `  ${generateMember()}\n`).join('')}}`,
    ])();
  }

  private generateList(generate: () => string): string[] {
    return Array.from({ length: this.chooseItem([0, 1, 2, 3, 4]) }, generate);
  }

  private chooseItem<Item>(items: Item[]): Item {
    return items[this.random.next().value % items.length];
  }
}

export const documentArbitrary = fc
  .tuple(
    fc.infiniteStream(fc.noBias(fc.nat(59))),
    fc.constantFrom('\n', '\n', '\r\n'),
    fc.boolean(),
  )
  .map(([random, lineBreak, hasFinalLineBreak]) => {
    const text = new DocumentGenerator(random).generateBody(0);
    const isTrimmed = !hasFinalLineBreak && !text.endsWith('E\n');
    return (isTrimmed ? text.trimEnd() : text).replaceAll('\n', lineBreak);
  });
