// A consumer of the installed package. It is compiled as an ES module and as CommonJS.
import { Failure, open } from 'bifocal';
import { command, integer, isFailure, program, string } from 'bifocal/kit';
import { testProgram } from 'bifocal/kit/testing';

const pick = command({
  summary: 'Pick an item',
  positionals: { json: string({ required: true }) },
  options: { index: integer({ default: 0 }) },
  async run({ json, index }) {
    // @ts-expect-error `index` is inferred as a number, not `any`.
    index satisfies string;
    const document = await open({ text: json });
    try {
      return { format: document.format, item: await document.get(`.[${index}]`) };
    } finally {
      document.close();
    }
  },
});

async function main(): Promise<void> {
  const app = program({ name: 'consumer', version: '1.0.0', summary: 'Demo', commands: { pick } });
  const tester = testProgram(app);
  const { json } = await tester.run(['pick', '[1, 2]', '--index', '1']);
  const { error } = await tester.run(['pick', '[]']);
  const { stdout: skill } = await tester.run(['skill']);
  tester.dispose();
  const isSharedFailure = isFailure(new Failure({ kind: 'io', message: '' }));
  console.log(
    JSON.stringify([json, error?.kind, skill.includes('consumer pick'), isSharedFailure]),
  );
}

void main();
