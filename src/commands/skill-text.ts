import type { AgentGuide } from 'bifocal/kit';

const description =
  'Query and edit JSON, JSON Lines, YAML, TOML, CSV, XML, INI, .env, Parquet and other data or config ' +
  'files of any size with jq programs. Use it instead of reading such a file whole or writing a ' +
  'script, to search many files, and to change values while keeping comments and layout.';

/**
 * With its front matter, this must fit in 4,500 bytes. The tests run each line that starts with
 * `bifocal`, in order, in a copy of examples/data.
 */
const skill = `
## Read: \`query\`

\`bifocal query PROGRAM FILE...\` runs any jq 1.8 program on files and directories of any format, and prints one result a line. Each record of JSON Lines or CSV, and each YAML document, is one input; \`-s\` makes them one array. jq's options work (\`-r\`, \`--arg\`, \`--slurpfile\`). Output is not truncated: add \`--max-output 32KB\` if unsure.

\`\`\`sh
bifocal query -r .image.tag values.yaml
bifocal query 'select(.status >= 500) | {time, route}' events.jsonl
bifocal query -s 'map(.qty) | {sum: add, p95: percentile(95)}' stock.csv
bifocal query -s 'count_by(.route)[:3]' events.jsonl
bifocal query '.orders | top(2; .total)' shop.json --to csv
bifocal query --slurpfile stock stock.csv 'INDEX($stock[]; .sku) as $s | .orders[].items[] | {sku, bin: $s[.sku].bin}' shop.json
bifocal query '.image.tag // empty | location' . --include '*.yaml'
bifocal query '.. | strings | select(test("^north")) | location' .
\`\`\`

Added builtins: \`mean\`, \`median\`, \`percentile(p)\`, \`count_by(f)\` (\`[{value, count}]\`, largest first), \`top(n; f)\`, \`location\` (\`{file, line, col, path}\`). \`input_filename\` is the current file. In a directory of mixed files, select them with \`--include GLOB\`.

Numeric CSV columns are numbers. XML, INI and .env values are strings: use \`tonumber\`. XML has \`."@attribute"\` and \`."#text"\`, and only a repeated element is an array (\`--array NAME\` forces one).

## Change: \`edit\`

\`bifocal edit PROGRAM FILE...\` writes the program's output back in place, and keeps comments and every unchanged byte. An input with no output is unchanged; use \`-s\` to delete or sort records. \`--dry-run\` prints the diff. Changing several files is one transaction, and needs approval.

\`\`\`sh
bifocal edit '.replicas += 1 | .ports += [8080]' values.yaml
bifocal edit '(.env[] | select(.name == "LOG_LEVEL") | .value) = "debug"' values.yaml
bifocal edit 'rename(.currency; "unit") | del(.orders[].note)' shop.json
bifocal edit 'select(.qty < 1000) | .qty += 10' stock.csv --dry-run
bifocal edit -s 'map(select(.level != "info"))' events.jsonl
\`\`\`

## Explore, compare, validate

These listings are bounded, so they are safe on a file of any size. With \`truncated: true\`, \`next\` is the command for the rest.

\`\`\`sh
bifocal outline shop.json .orders --depth 2   # paths, lines and sizes
bifocal shape events.jsonl                    # every field: types, ranges, examples
bifocal find timeout .                        # a regex in keys and values, with file and line
bifocal where values.yaml --at 5              # the path at a line
bifocal diff values.yaml values-live.json     # by value, across formats
bifocal check shop.json values.yaml           # status 1 if invalid; also --schema FILE
bifocal convert stock.csv stock.json --typed  # --typed writes numbers as numbers
\`\`\`

Also \`get\`, \`count\`, \`set\`, \`delete\`, \`apply\` and \`merge\`: see \`bifocal help COMMAND\`.

## Errors

No call waits for input. A failure exits non-zero and prints \`{"error": {kind, code, message}}\` on standard error. Its \`retry\` is the corrected command line, and \`agent\` is an instruction to you.

- \`needs_input\`: run the \`command\` of one of \`prompt.choices\`.
- \`needs_approval\`: nothing has changed. Show the plan in \`details\` to the human, and run the \`retry\` only if they agree. Never add \`--approve\` yourself.
`;

const tools =
  'Use query to read and edit to change; call outline or shape first if the structure is unknown. ' +
  'Shared parameters: path is a jq path or selector (.a[0]."odd key", .[] | select(.n > 1)), in which ' +
  'JSON Lines and CSV are arrays; at is LINE[:COL]; limit (default 200, 0 for all) and offset page a ' +
  'listing; include and exclude are globs; dryRun returns the diff and changes nothing; verbatim ' +
  'disables formula escaping in CSV; kind and encoding override detection; skipInvalid skips ' +
  'malformed records; headerRow, header and separator describe a CSV file; cache keeps the index ' +
  'of a large file; maxSize and maxOutput are in bytes, and timeout in seconds.';

const compactTools: AgentGuide['compactTools'] = {
  descriptions: {
    query:
      'Run a jq 1.8 program on files or directories of any format. Each JSON Lines or CSV record is one input. ' +
      'Also has mean, median, percentile(p), count_by(f), top(n; f) and location.',
    edit:
      "Write a jq program's output back to files, keeping comments and layout. An input with no output " +
      'is unchanged. rename(path; name) renames a key.',
    outline: 'List the nodes under a jq path, with lines and sizes.',
    get: 'Get the value at a jq path, such as .a[0] or .[].id.',
    find: 'List the nodes whose key or value matches a regex.',
    shape: 'List the fields of all records, with types and examples.',
    count: 'Count the matches or items of a path.',
    diff: 'Compare two files by value.',
    check: 'Validate syntax, or against a JSON Schema.',
    convert: 'Write a file, or a path in it, in another format.',
    set: 'Change or add the value at a path.',
    delete: 'Delete the node at a path.',
    apply: 'Give a file a new value, rewriting only what differs.',
    merge: 'Merge three versions of a file by structure.',
  },
  sharedParameters: [
    ...['file', 'files', 'before', 'after', 'program', 'path', 'at', 'limit', 'offset', 'indent'],
    ...['include', 'exclude', 'dryRun', 'verbatim', 'kind', 'encoding', 'skipInvalid', 'headerRow'],
    ...['header', 'separator', 'cache', 'maxSize', 'maxOutput', 'cwd', 'timeout'],
  ],
  unlistedParameters: [
    ...['quoting', 'dialect', 'yamlVersion', 'array', 'sheet', 'text', 'compactOutput'],
    ...['rawInput', 'joinOutput', 'asciiOutput', 'sortKeys', 'tab', 'exitStatus', 'explain'],
    ...['monochromeOutput', 'rawfile', 'args', 'jsonargs', 'fromFile', 'libraryPath', 'strict'],
    ...['markerSize', 'oursLabel', 'theirsLabel', 'sourceKind'],
  ],
};

export const guide: AgentGuide = { description, skill, isSkillComplete: true, tools, compactTools };
