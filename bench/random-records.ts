/** Pseudorandom records. The seed determines the words, the field order and every value. */
import { createHash } from 'node:crypto';
import { runOptions } from './run-context.ts';

export type Random = () => number;

export function createRandom(purpose = 'items'): Random {
  let state = createHash('sha256').update(`${purpose} ${runOptions.seed}`).digest().readInt32LE();
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function pickElement<Element>(items: readonly Element[], random: Random): Element {
  return items[Math.floor(random() * items.length)];
}

/** Returns words of three to eight letters. The letters of a word cycle through its alphabets. */
function generateWords(wordCount: number, ...scripts: string[][]): string[] {
  const random = createRandom(scripts.join());
  return Array.from({ length: wordCount }, (_, wordIndex) => {
    const alphabets = scripts[wordIndex % scripts.length];
    const pickLetter = (_: unknown, letterIndex: number): string =>
      pickElement([...alphabets[letterIndex % alphabets.length]], random);
    return Array.from({ length: 3 + (wordIndex % 6) }, pickLetter).join('');
  });
}

/** None of these words is a keyword in any format, unlike `yes` and `nan`. */
const ASCII_WORDS = generateWords(96, ['bcdfghklmprstvw', 'aeiou']);

export const NON_ASCII_WORDS = generateWords(
  24,
  ['bčdðfgłmñprßt', 'aäeéiïoöuů'],
  ['бвгджклмπλμνσ', 'аеиоуάίο'],
  ['港口灯台船海波風바다항구'],
  ['bdklmst', 'aeiou', '⚓🌊🚢é'],
);

export const WORDS = [...ASCII_WORDS, ...NON_ASCII_WORDS];

/** A word of eight letters, which occurs in a few percent of the records. */
export const SEARCH_WORD = ASCII_WORDS[5];

export function generateSentence(
  words: readonly string[],
  wordCount: number,
  random: Random,
): string {
  return Array.from({ length: wordCount }, () => pickElement(words, random)).join(' ');
}

export interface LogRecord {
  id: number;
  time: string;
  level: string;
  status: number;
  price: number;
  user: { name: string; email: string; active: boolean };
  tags: string[];
  message: string;
}

const schemaRandom = createRandom('schema');
const EPOCH = 1.5e12 + Math.floor(schemaRandom() * 3e11);
const FIELD_ORDER_TEMPLATE = Object.fromEntries(
  ['id', 'time', 'level', 'status', 'price', 'user', 'tags', 'message']
    .map((name) => ({ name, sortKey: schemaRandom() }))
    .sort((left, right) => left.sortKey - right.sortKey)
    .map(({ name }) => [name, undefined]),
);

/** Returns text that occurs only in the record with this `id`. */
export function getEmailSuffix(id: number): string {
  return `-${id}@example.com`;
}

/** Returns a log record of about 250 bytes. One message in five needs escapes or quoting. */
export function generateRecord(id: number, random: Random, words = WORDS): LogRecord {
  const sentence = generateSentence(words, 4 + Math.floor(random() * 9), random);
  return {
    ...FIELD_ORDER_TEMPLATE,
    id,
    time: new Date(EPOCH + Math.floor((id + random()) * 1000)).toISOString(),
    level: pickElement(['info', 'info', 'debug', 'warn', 'error'], random),
    status: pickElement([200, 200, 200, 201, 204, 301, 400, 404, 500, 503], random),
    price: Math.floor(random() * 100_000) / 100,
    user: {
      name: generateSentence(words, 2, random),
      email: pickElement(ASCII_WORDS, random) + getEmailSuffix(id),
      active: random() < 0.5,
    },
    tags: [pickElement(words, random), pickElement(words, random)],
    message: random() < 0.2 ? `${sentence}, "${pickElement(words, random)}"\nend` : sentence,
  };
}

export type FlatRecord = Record<string, string | number>;

/** Flattens a record for the formats that have no nesting. */
export function flattenRecord({ user, tags, ...rest }: LogRecord): FlatRecord {
  return { ...rest, name: user.name, email: user.email, tags: tags.join(' ') };
}

export const FLAT_COLUMNS = Object.keys(flattenRecord(generateRecord(0, () => 0)));
