import { expect, test } from 'vitest';
import { openSource } from '../../../src/source/open.ts';
import { applyEdit, openText } from '../../edit/in-memory-edit.ts';
import { isInstalled, matchValues, verifyRoundTrip } from '../ini/consumer-round-trip.ts';

const JAVA_SOURCE = `
class Main {
  public static void main(String[] args) throws Exception {
    var properties = new java.util.Properties();
    properties.load(new java.io.FileInputStream("a.properties"));
    for (String key : properties.stringPropertyNames())
      System.out.write((key + "=" + properties.getProperty(key) + (char) 0).getBytes("UTF-8"));
    System.out.flush();
  }
}`;

test.skipIf(!isInstalled('javac'))('Java reads back random values', () =>
  verifyRoundTrip({
    program: 'javac',
    file: 'a.properties',
    assignments: ['=old', ' : old', ' old', '=one \\\n  two', '='],
    minWrittenFraction: 1,
    readValues: (run) => {
      const script = 'printf %s "$0" > Main.java && java -XX:TieredStopAtLevel=1 Main.java';
      return matchValues(run('sh', '-c', script, JAVA_SOURCE), /(\w+)=([^\0]*)\0/g);
    },
  }),
);

test.each([
  ['# José\n', 'caf\\u00e9'],
  ['b=José\n', 'café'],
])('after %j, new text is written as %s', async (prefix, literal) => {
  const source = await openText('a.properties', `${prefix}a=x\n`);
  expect(await applyEdit(source, { path: '.a', string: 'café' })).toBe(`${prefix}a=${literal}\n`);
});

test('a Latin-1 value does not make the file UTF-8', async () => {
  const chunks = [Buffer.from('b=José\na=x\n', 'latin1')];
  const source = await openSource({ name: 'a.properties', chunks }, { encoding: 'latin1' });
  expect(await applyEdit(source, { path: '.a', string: 'é日' })).toContain('a=\\u00e9\\u65e5\n');
});
