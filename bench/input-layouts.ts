/** The text layouts of the generated inputs: a prefix, many items, and a suffix. */
import {
  FLAT_COLUMNS,
  type FlatRecord,
  flattenRecord,
  generateRecord,
  generateSentence,
  type LogRecord,
  NON_ASCII_WORDS,
  pickElement,
  type Random,
  WORDS,
} from './random-records.ts';

export interface Layout {
  extension: string;
  prefix?: string;
  formatItem(id: number, random: Random): string;
  separator?: string;
  suffix?: string;
  /** The jq path of the array or object that holds the items. Default: the root. */
  itemsPath?: string;
  /** Returns the jq path of a scalar in one item. Default: its `message`. */
  getLeafPath?(id: number): string;
  /** False unless the items are records with `level`, `status` and `message`. Default: true. */
  hasRecords?: boolean;
}

const toJson = (value: unknown): string => JSON.stringify(value);

function formatRecords(formatRecord: (record: LogRecord) => string): Layout['formatItem'] {
  return (id, random) => formatRecord(generateRecord(id, random));
}

/** For the formats in which tools disagree about escapes: removes quotes and line breaks. */
function formatPlainRecords(formatRecord: (record: FlatRecord) => string): Layout['formatItem'] {
  return formatRecords((record) =>
    formatRecord(flattenRecord({ ...record, message: record.message.replace(/["\n]/g, '') })),
  );
}

function formatFields(
  record: FlatRecord,
  formatField: (key: string, value: string | number) => string,
): string {
  return Object.entries(record)
    .map(([key, value]) => formatField(key, value))
    .join('');
}

function createJsonLayout(formatItem: Layout['formatItem'], extension = 'json'): Layout {
  const [prefix, suffix] = ['{"items":[', '],"meta":{"version":7}}\n'];
  return { extension, prefix, formatItem, separator: ',', suffix, itemsPath: '.items' };
}

function createAssignmentLayout(extension: string): Layout {
  return {
    extension,
    formatItem: formatPlainRecords((record) =>
      formatFields(record, (key, value) => `${key}_${record.id}=${value}\n`),
    ),
    getLeafPath: (id) => `.message_${id}`,
    hasRecords: false,
  };
}

function formatCsvCell(value: string | number): string {
  return /[",\n]/.test(`${value}`) ? `"${`${value}`.replaceAll('"', '""')}"` : `${value}`;
}

function formatYamlItem({ user, tags, time, message, ...scalars }: LogRecord): string {
  const fields = {
    ...scalars,
    time: toJson(time),
    tags: `[${tags.join(', ')}]`,
    message: message.includes('"') ? toJson(message) : message,
  };
  const userFields = `      name: ${user.name}\n      active: ${user.active}\n`;
  return `  - user:\n${userFields}${formatFields(fields, (key, value) => `    ${key}: ${value}\n`)}`;
}

export const FORMAT_LAYOUTS: Record<string, Layout> = {
  json: createJsonLayout(formatRecords(toJson)),
  jsonl: { extension: 'jsonl', formatItem: formatRecords((record) => `${toJson(record)}\n`) },
  csv: {
    extension: 'csv',
    prefix: `${FLAT_COLUMNS.join()}\n`,
    formatItem: formatRecords(
      (record) => `${Object.values(flattenRecord(record)).map(formatCsvCell).join()}\n`,
    ),
  },
  tsv: {
    extension: 'tsv',
    prefix: `${FLAT_COLUMNS.join('\t')}\n`,
    formatItem: formatPlainRecords((record) => `${Object.values(record).join('\t')}\n`),
  },
  text: {
    extension: 'txt',
    formatItem: formatPlainRecords((record) => `${Object.values(record).join(' ')}\n`),
    getLeafPath: (id) => `.[${id}]`,
    hasRecords: false,
  },
  jsonc: createJsonLayout(
    formatRecords((record) => `\n// item ${record.id}\n${toJson(record)}`),
    'jsonc',
  ),
  json5: createJsonLayout(
    formatRecords((record) => `\n${toJson(record).replace(/"(\w+)":/g, '$1: ')}`),
    'json5',
  ),
  yaml: {
    extension: 'yaml',
    prefix: 'items:\n',
    formatItem: formatRecords(formatYamlItem),
    suffix: 'meta:\n  version: 7\n',
    itemsPath: '.items',
  },
  toml: {
    extension: 'toml',
    formatItem: formatRecords(
      (record) =>
        `[[items]]\n${formatFields(flattenRecord(record), (key, value) => `${key} = ${toJson(value)}\n`)}\n`,
    ),
    itemsPath: '.items',
  },
  xml: {
    extension: 'xml',
    prefix: '<log>\n',
    formatItem: formatPlainRecords(
      (record) =>
        `<item>\n${formatFields(record, (key, value) => `  <${key}>${value}</${key}>\n`)}</item>\n`,
    ),
    suffix: '</log>\n',
    itemsPath: '.log.item',
  },
  ini: {
    extension: 'ini',
    formatItem: formatPlainRecords(
      (record) =>
        `[s${record.id}]\n${formatFields(record, (key, value) => `${key} = ${value}\n`)}\n`,
    ),
    getLeafPath: (id) => `.s${id}.message`,
  },
  env: createAssignmentLayout('env'),
  properties: createAssignmentLayout('properties'),
  markdown: {
    extension: 'md',
    prefix: '---\ntitle: Log\nlevel: info\n---\n\n',
    formatItem: formatPlainRecords(
      ({ id, message, name }) => `# s${id}\n\n${`${message}. `.repeat(3).trim()}\n\n- ${name}\n\n`,
    ),
    getLeafPath: (id) => `.s${id}.content[0]`,
    hasRecords: false,
  },
};

const WORDS_WITH_ESCAPES = ['C:\\ships\\log', '"quoted"', 'two\nlines', 'tab\there', 'bell\x07'];

/** JSON shapes other than compact records. */
export const SHAPE_LAYOUTS: Record<string, Layout> = {
  indented: createJsonLayout(formatRecords((record) => `\n${JSON.stringify(record, null, 2)}`)),
  numbers: {
    ...createJsonLayout((_, random) =>
      toJson(Array.from({ length: 8 }, () => random() * 360 - 180)),
    ),
    getLeafPath: (id) => `.items[${id}][7]`,
    hasRecords: false,
  },
  'long-strings': createJsonLayout((id, random) =>
    toJson({ id, body: generateSentence(WORDS, 3000, random), message: `message ${id}` }),
  ),
  'million-keys': {
    extension: 'json',
    prefix: '{',
    formatItem: (id, random) => `"key_${id}":${toJson(generateSentence(WORDS, 12, random))}`,
    separator: ',',
    suffix: '}\n',
    getLeafPath: (id) => `.key_${id}`,
    hasRecords: false,
  },
  'non-ascii': createJsonLayout((id, random) =>
    toJson(generateRecord(id, random, NON_ASCII_WORDS)),
  ),
  escapes: createJsonLayout((id, random) => toJson(generateRecord(id, random, WORDS_WITH_ESCAPES))),
  'deep-nesting': createJsonLayout((id, random) => {
    const depth = 30 + Math.floor(random() * 40);
    const nested = `${`{"${pickElement([...'abcdef'], random)}":[`.repeat(depth)}${id}${']}'.repeat(depth)}`;
    return `{"down":${nested},"message":"message ${id}"}`;
  }),
  'huge-string': {
    extension: 'json',
    prefix: '{"text":"',
    formatItem: (_, random) => `${generateSentence(WORDS, 200, random)}\\n`,
    suffix: '","message":"end"}\n',
    getLeafPath: () => '.message',
    hasRecords: false,
  },
};
