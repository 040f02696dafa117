/** Generates property lists, and writes and reads them with Python's `plistlib`. */
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';

/** A value with its element name. A scalar's content is its text in bifocal's tree. */
export type TypedValue =
  | [name: 'string' | 'integer' | 'real' | 'date' | 'data' | 'boolean', text: string]
  | [name: 'array', items: TypedValue[]]
  | [name: 'dict', members: Record<string, TypedValue>];

const ORACLE_SCRIPT = `
import base64, datetime, json, plistlib, sys
DATE = '%Y-%m-%dT%H:%M:%SZ'
def decode(name, content):
    if name == 'array': return [decode(*item) for item in content]
    if name == 'dict': return {key: decode(*member) for key, member in content.items()}
    if name == 'date': return datetime.datetime.strptime(content, DATE)
    return {'string': str, 'integer': int, 'real': float, 'data': base64.b64decode, 'boolean': json.loads}[name](content)
def encode(value):
    if isinstance(value, list): return ['array', [encode(item) for item in value]]
    if isinstance(value, dict): return ['dict', {key: encode(member) for key, member in value.items()}]
    if isinstance(value, datetime.datetime): return ['date', value.strftime(DATE)]
    if isinstance(value, bytes): return ['data', base64.b64encode(value).decode()]
    if isinstance(value, str): return ['string', value]
    return [{bool: 'boolean', int: 'integer', float: 'real'}[type(value)], json.dumps(value)]
def write(value): return plistlib.dumps(decode(*value), sort_keys=False).decode()
def read(text): return encode(plistlib.loads(text.encode(), fmt=plistlib.FMT_XML))
print(json.dumps([globals()[sys.argv[1]](item) for item in json.load(sys.stdin.buffer)]))
`;

function runOracle<Result>(operation: string, items: unknown[]): Result[] {
  const options = { input: JSON.stringify(items), encoding: 'utf8', maxBuffer: 2 ** 28 } as const;
  return JSON.parse(execFileSync('python3', ['-c', ORACLE_SCRIPT, operation], options));
}

export const writeWithPlistlib = (values: TypedValue[]): string[] => runOracle('write', values);
export const readWithPlistlib = (texts: string[]): TypedValue[] => runOracle('read', texts);

export function toJsonText([name, content]: TypedValue): string {
  if (name === 'array') return `[${content.map(toJsonText)}]`;
  if (name !== 'dict') return /string|dat[ae]/.test(name) ? JSON.stringify(content) : content;
  const members = Object.entries(content);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${toJsonText(member)}`)}}`;
}

const textArbitrary = fc.string({
  unit: fc.constantFrom(...'ab <>&"\n\té😀', ']]>', '</string>'),
  maxLength: 5,
});

const scalarArbitrary = fc.oneof(
  textArbitrary.map((text): TypedValue => ['string', text]),
  fc.bigInt(-(2n ** 63n), 2n ** 64n - 1n).map((value): TypedValue => ['integer', `${value}`]),
  fc.integer({ min: -9, max: 9 }).map((value): TypedValue => ['real', (value / 2).toFixed(1)]),
  fc.boolean().map((value): TypedValue => ['boolean', `${value}`]),
  fc.nat().map((time): TypedValue => ['date', new Date(time * 1000).toJSON().replace('.000', '')]),
  fc
    .uint8Array({ maxLength: 150, size: 'max' })
    .map((bytes): TypedValue => ['data', Buffer.from(bytes).toString('base64')]),
);

export function createValueArbitrary(depth: number): fc.Arbitrary<TypedValue> {
  if (depth === 0) return scalarArbitrary;
  const child = createValueArbitrary(depth - 1);
  return fc.oneof(
    scalarArbitrary,
    fc.array(child, { maxLength: 4 }).map((items): TypedValue => ['array', items]),
    fc
      .dictionary(fc.oneof(fc.constantFrom('a', 'b', 'c'), textArbitrary), child, {
        maxKeys: 4,
        noNullPrototype: true,
      })
      .map((members): TypedValue => ['dict', members]),
  );
}
