import type { Format, FormatDefinition, WriterDefinition, WriterName } from './format.ts';
import { detectDialectByFileName } from './ini/dialect-detection.ts';
import * as json from './json/parse.ts';

/**
 * The names of formats added with `registerFormat`, as keys. Declare them by augmentation:
 * `declare module 'bifocal' { interface CustomFormats { hosts: true } }`.
 */
// biome-ignore lint/suspicious/noEmptyInterface: programs augment it
export interface CustomFormats {}

/** A name that `registerFormat` returned, which needs no declaration. */
export type RegisteredFormatName = string & { readonly isRegistered: true };

/** A format's name, or one of the common extensions that also select it. */
export type FormatName =
  | keyof CustomFormats
  | RegisteredFormatName
  | 'json'
  | 'jsonc'
  | 'json5'
  | 'jsonl'
  | 'ndjson'
  | 'yaml'
  | 'yml'
  | 'toml'
  | 'hcl'
  | 'tf'
  | 'csv'
  | 'tsv'
  | 'xml'
  | 'plist'
  | 'ini'
  | 'env'
  | 'properties'
  | 'markdown'
  | 'md'
  | 'logfmt'
  | 'parquet'
  | 'xlsx'
  | 'text'
  | 'txt';

const JSONC_FILE_NAMES =
  /^(?:[tj]sconfig(?:\..+)?|\.?devcontainer|\.eslintrc|tslint|typedoc|api-extractor|language-configuration|settings|launch|tasks|keybindings|extensions)\.json$|^(?:\.babelrc|\.eslintrc|\.jshintrc|\.swcrc|bun\.lock)$/;

const formats: Format[] = [
  {
    name: 'json',
    extensions: [
      'json',
      'geojson',
      'topojson',
      'har',
      'ipynb',
      'jsonld',
      'webmanifest',
      'tfstate',
      'sarif',
      'avsc',
      'gltf',
      'arb',
      'jsonschema',
    ],
    fileNames:
      /^(?:(?:composer|pipfile|flake|deno)\.lock|package\.resolved)$|\.(?:[cm]?[jt]s|css)\.map$|\.tfstate\.backup$/,
    loadReader: async () => json,
    loadEditRules: () => import('./json/edit.ts'),
  },
  {
    name: 'jsonc',
    extensions: ['jsonc', 'code-workspace', 'code-snippets'],
    fileNames: JSONC_FILE_NAMES,
    allowedSyntaxExtensions: ['comment', 'trailing_comma'],
    loadReader: async () => json,
    loadEditRules: () => import('./json/edit.ts'),
  },
  {
    name: 'json5',
    extensions: ['json5'],
    loadReader: () => import('./json5/parse.ts'),
    loadEditRules: () => import('./json5/edit.ts'),
  },
  {
    name: 'jsonl',
    extensions: ['jsonl', 'ndjson', 'jsonlines', 'ldjson'],
    loadReader: async () => ({ readBlocks: json.readLines }),
    loadEditRules: () => import('./json/edit.ts'),
  },
  {
    name: 'yaml',
    extensions: ['yaml', 'yml', 'cff'],
    fileNames:
      /^(?:\.clang-format|\.clang-tidy|\.clangd|\.condarc|\.yamllint|(?:pubspec|podfile|chart|pixi)\.lock)$/,
    loadReader: () => import('./yaml/parse.ts'),
    writer: { load: async () => (await import('./yaml/stringify.ts')).createWriter },
    loadEditRules: () => import('./yaml/edit.ts'),
  },
  {
    name: 'toml',
    extensions: ['toml'],
    fileNames: /^(?:(?:cargo|poetry|uv|pdm|gopkg)\.lock|pipfile|cargo\.toml\.orig)$/,
    requiresUtf8: true,
    loadReader: () => import('./toml/parse.ts'),
    writer: {
      load: async () => (await import('./toml/stringify.ts')).createWriter,
      canRejectValues: true,
    },
    loadEditRules: () => import('./toml/edit.ts'),
  },
  {
    name: 'hcl',
    extensions: ['hcl', 'tf', 'tfvars', 'tofu'],
    requiresUtf8: true,
    loadReader: () => import('./hcl/parse.ts'),
    writer: {
      load: async () => (await import('./hcl/stringify.ts')).createWriter,
      canRejectValues: true,
    },
    loadEditRules: () => import('./hcl/edit.ts'),
  },
  {
    name: 'csv',
    hasOnlyStrings: true,
    extensions: ['csv', 'psv'],
    loadReader: () => import('./csv/parse.ts'),
    writer: {
      load: async () => (await import('./csv/stringify.ts')).createDelimitedWriterFactory(','),
      isTable: true,
    },
    loadEditRules: () => import('./csv/edit.ts'),
  },
  {
    name: 'tsv',
    hasOnlyStrings: true,
    extensions: ['tsv', 'tab'],
    loadReader: async () => ({ readBlocks: (await import('./csv/parse.ts')).readTsvBlocks }),
    writer: {
      load: async () => (await import('./csv/stringify.ts')).createDelimitedWriterFactory('\t'),
      isTable: true,
    },
    loadEditRules: () => import('./csv/edit.ts'),
  },
  {
    name: 'xml',
    hasOnlyStrings: true,
    extensions: [
      'xml',
      'rss',
      'atom',
      'svg',
      'xsd',
      'xsl',
      'xslt',
      'wsdl',
      'pom',
      'csproj',
      'fsproj',
      'vbproj',
      'vcxproj',
      'nuspec',
      'resx',
      'xaml',
      'xlf',
      'xliff',
      'gpx',
      'kml',
      'opml',
      'xhtml',
      'props',
      'targets',
      'proj',
      'projitems',
      'shproj',
      'sqlproj',
      'wixproj',
      'slnx',
      'pubxml',
      'runsettings',
      'ruleset',
      'vsixmanifest',
      'appxmanifest',
      'axaml',
      'wxs',
      'wxi',
      'fxml',
      'iml',
      'xib',
      'storyboard',

      'xcscheme',
      'xcworkspacedata',
      'dita',
      'ditamap',
      'tmx',
      'graphml',
      'gml',
      'tcx',
      'bpmn',
      'xacro',
      'urdf',
    ],
    fileNames:
      /^(?:app|web|nuget|packages)(?:\.\w+)?\.config$|\.(?:exe|dll)\.(?:config|manifest)$|proj\.(?:filters|user)$/,
    loadReader: () => import('./xml/parse.ts'),
    writer: {
      load: async () => (await import('./xml/stringify.ts')).createWriter,
      canRejectValues: true,
    },
    loadEditRules: () => import('./xml/edit.ts'),
  },
  {
    name: 'plist',
    extensions: ['plist', 'entitlements', 'stringsdict', 'xcprivacy', 'xcsettings', 'mobileconfig'],
    loadReader: () => import('./plist/parse.ts'),
    writer: {
      load: async () => (await import('./plist/stringify.ts')).createWriter,
      canRejectValues: true,
    },
    loadEditRules: () => import('./plist/edit.ts'),
  },
  {
    name: 'ini',
    hasOnlyStrings: true,
    extensions: ['ini', 'cfg', 'service', 'socket', 'timer', 'mount', 'desktop'],
    loadReader: () => import('./ini/parse.ts'),
    loadEditRules: () => import('./ini/edit.ts'),
  },
  {
    name: 'env',
    hasOnlyStrings: true,
    extensions: ['env'],
    fileNames: /^\.env(?:\.(?!(?:json[c5l]?|ya?ml|toml|xml|ini|md)$).+)?$/,
    loadReader: () => import('./env/parse.ts'),
    loadEditRules: () => import('./env/edit.ts'),
  },
  {
    name: 'properties',
    hasOnlyStrings: true,
    extensions: ['properties'],
    loadReader: () => import('./properties/parse.ts'),
    loadEditRules: () => import('./properties/edit.ts'),
  },
  {
    name: 'markdown',
    extensions: ['md', 'markdown'],
    loadReader: () => import('./markdown/parse.ts'),
    writer: {
      load: async () => (await import('./markdown/stringify.ts')).createWriter,
      isTable: true,
    },
    loadEditRules: () => import('./markdown/edit.ts'),
  },
  {
    name: 'logfmt',
    hasOnlyStrings: true,
    extensions: ['logfmt'],
    loadReader: () => import('./logfmt/parse.ts'),
  },
  {
    name: 'parquet',
    isBinary: true,
    extensions: ['parquet', 'parq', 'pqt'],
    loadReader: async () => (await import('./parquet/parse.ts')).loadReader(),
  },
  {
    name: 'xlsx',
    isBinary: true,
    extensions: ['xlsx', 'xlsm', 'xltx', 'xltm'],
    loadReader: () => import('./xlsx/parse.ts'),
  },
  {
    name: 'text',
    hasOnlyStrings: true,
    extensions: ['txt', 'text'],
    loadReader: () => import('./text/parse.ts'),
  },
];

const builtInFormatCount = formats.length;

export function hasCustomFormats(): boolean {
  return formats.length > builtInFormatCount;
}

/** Registers a format. It takes precedence over built-in and previously registered formats. */
export function registerFormat({
  name,
  extensions = [],
  fileNames = [],
  read,
}: FormatDefinition): RegisteredFormatName {
  const matchesFileName = (baseName: string): boolean =>
    'length' in fileNames
      ? fileNames.some((fileName) => fileName.toLowerCase() === baseName)
      : baseName.search(fileNames) >= 0;
  formats.unshift({
    name: name.toLowerCase(),
    extensions: extensions.map((extension) => extension.toLowerCase().replace(/^\./, '')),
    fileNames: { test: matchesFileName },
    loadReader: async () => ({ read }),
  });
  return name as RegisteredFormatName;
}

export function listFormatNames(): string[] {
  return [...new Set(formats.map((format) => format.name))];
}

/** `name` is a format's name or one of its extensions (`yml`, `ndjson`). */
export function findFormatByName(name: string): Format | undefined {
  const lowerCaseName = name.toLowerCase();
  return (
    formats.find((format) => format.name === lowerCaseName) ??
    formats.find((format) => format.extensions.includes(lowerCaseName))
  );
}

export function findFormatByFileName(file: string): Format | undefined {
  const baseName = file.toLowerCase().replace(/^.*[\\/]|\.(?:gz|zstd?)$/gs, '');
  const extension = /\.([^.]+)$/.exec(baseName)?.[1] ?? '';
  return (
    formats.find((format) => format.fileNames?.test(baseName)) ??
    formats.find((format) => format.extensions.includes(extension)) ??
    (detectDialectByFileName(file) && findFormatByName('ini'))
  );
}

/** Custom formats have no writer, so they never shadow a built-in writer. */
export function getWriterDefinition(name: WriterName): WriterDefinition {
  return formats.find((format) => format.name === name && format.writer)
    ?.writer as WriterDefinition;
}
