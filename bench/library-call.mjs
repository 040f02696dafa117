// Makes one library call, so that its time includes startup. Arguments: COMMAND FILE OPTIONS_JSON.
import { writeSync } from 'node:fs';
import { check, edit, open, query } from 'bifocal';

const [command, file, optionsJson] = process.argv.slice(2);
const options = JSON.parse(optionsJson);

async function callLibrary() {
  if (command === 'check') return check([file]);
  if (command === 'set') return edit(file, { path: options.path, value: options.string });
  if (command === 'delete') return edit(file, { path: options.path, delete: true });
  if (command === 'query') {
    const { program, ...queryOptions } = options;
    const results = query(program, options.nullInput ? [] : [file], queryOptions);
    for await (const json of results.json()) writeSync(1, `${json}\n`);
    return undefined;
  }
  const document = await open(file);
  if (command === 'diff') return document.diff(await open(options.after));
  if (command === 'convert') return document.convertToFile(options);
  if (command !== 'get') return document[command](options);
  for await (const chunk of document.stream(options)) writeSync(1, chunk);
}

const result = await callLibrary();
if (result) writeSync(1, JSON.stringify(result));
