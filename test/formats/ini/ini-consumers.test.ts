import { test } from 'vitest';
import { type Consumer, isInstalled, matchValues, verifyRoundTrip } from './consumer-round-trip.ts';

const PYTHON_SCRIPT = `
import configparser, json
parser = configparser.ConfigParser(interpolation=None)
parser.read('tox.ini', encoding='utf-8')
print(json.dumps(dict(parser['main'])))`;

/** Uses the parser that is bundled with npm, because `npm config` also expands variables. */
const NPM_SCRIPT = `
const ini = require('module').createRequire(fs.realpathSync(process.argv[1]))('ini');
JSON.stringify(ini.parse(fs.readFileSync('.npmrc', 'utf8')))`;

const CONSUMERS: Consumer[] = [
  {
    program: 'git',
    file: '.gitconfig',
    section: 'main',
    assignments: [' = old', ' = "old" ; comment', '=old#comment', ' =', ''],
    minWrittenFraction: 0.85,
    readValues: (run) =>
      matchValues(run('git', 'config', '-zlf', '.gitconfig'), /main\.(\w+)\n([^\0]*)\0/g),
  },
  {
    program: 'python3',
    file: 'tox.ini',
    section: 'main',
    assignments: [' = old', ': old', ' =\n    one\n    two', ' ='],
    minWrittenFraction: 0.5,
    readValues: (run) => JSON.parse(run('python3', '-c', PYTHON_SCRIPT)),
  },
  {
    program: 'npm',
    file: '.npmrc',
    assignments: ['=old', ' = "old"', '=old ; comment', '='],
    minWrittenFraction: 0.85,
    readValues: (run) =>
      JSON.parse(run(process.execPath, '-p', NPM_SCRIPT, run('sh', '-c', 'command -v npm').trim())),
  },
  {
    program: 'php',
    file: 'php.ini',
    section: 'main',
    assignments: [' = old', ' = "old" ; comment', " = 'old'", '=old;comment', ' ='],
    minWrittenFraction: 1,
    readValues: (run) =>
      JSON.parse(run('php', '-n', '-r', 'echo json_encode(parse_ini_file("php.ini"));')),
  },
  {
    program: 'my_print_defaults',
    file: 'my.cnf',
    section: 'main',
    assignments: [' = old', ' = "old" # comment', '=old#comment', ' ='],
    minWrittenFraction: 1,
    readValues: (run) =>
      matchValues(
        run('my_print_defaults', '--defaults-file=my.cnf', 'main'),
        /--(key\d+)=(.*?)\n(?=--key|$)/gs,
      ),
  },
  {
    program: 'systemd-analyze',
    file: 'main.service',
    section: 'Unit',
    assignments: ['=old', '=one \\\n  two', '='],
    minWrittenFraction: 0.5,
    // Each entry becomes the argument of a condition, which the unit's debug dump prints.
    readValues: (run, keys) => {
      const script = `sed -E 's|^(key[0-9]+)=(.*)|ConditionHost=\\1<\\2>|' main.service > dump.service
        printf '[Service]\\nExecStart=/bin/true\\n' >> dump.service
        SYSTEMD_LOG_LEVEL=debug systemd-analyze verify ./dump.service 2>/dev/null`;
      const values = matchValues(run('sh', '-c', script), /ConditionHost: (key\d+)<(.*)>/g);
      return Object.fromEntries(keys.map((key) => [key, values[key]]));
    },
  },
];

for (const consumer of CONSUMERS) {
  test.skipIf(!isInstalled(consumer.program))(
    `${consumer.program} reads back random values in ${consumer.file}`,
    () => verifyRoundTrip(consumer),
  );
}
