// Compiled against the built declarations and the generated types. It is never run.
import * as inquirer from '@inquirer/prompts';
import { createClient } from 'bifocal/kit/client';
import * as prompts from 'bifocal/kit/prompts';
import type { Commands as BifocalCommands } from '../../../../build/client-types/bifocal.ts';
import type { Commands as FixtureCommands } from '../../../../build/client-types/fixture.ts';
import type { Commands as TicketsCommands } from '../../../../build/client-types/tickets.ts';

const tickets = createClient<TicketsCommands>(['tickets']);
const created = await tickets.run(['ticket', 'create', '--title', 'x'], {
  answers: { column: 'Ready', label: ['bug'] },
});
created.id satisfies string;
// @ts-expect-error: The result has no such field.
created.owner;
// @ts-expect-error: The answer is not one of the choices.
await tickets.run(['ticket', 'create'], { answers: { column: 'Redy' } });
// @ts-expect-error: The command has no such input.
await tickets.run(['ticket', 'create'], { answers: { titel: 'x' } });
// @ts-expect-error: The result of an unknown command is `unknown`.
(await tickets.run(process.argv)).id;

const fixture = createClient<FixtureCommands>(['fixture']);
const { tree, pair, counts, entries } = await fixture.run(['describe']);
tree.children[0].children[0].name satisfies string;
pair[1] satisfies number | null;
counts.anyKey satisfies number;
// @ts-expect-error: Only `--verbose` prints this field.
entries[0].bytes satisfies number;
(await fixture.run(['wipe', '--dry-run'])).dryRun satisfies true;

(await createClient<BifocalCommands>(['bifocal']).run(['doctor'])).ok satisfies boolean;
await createClient(['team']).run(['add'], { answers: { anyName: 1 } });

// Each prompt can replace inquirer's.
prompts satisfies Omit<typeof inquirer, 'Separator' | 'expand'>;
const actions = [
  { key: 's', value: 'skip' },
  { key: 'o', name: 'Overwrite', value: 'overwrite' },
] as const;
(await prompts.expand({ message: '', choices: actions })) satisfies 'skip' | 'overwrite';
const choices = ['a', new inquirer.Separator(), { name: 'B', value: 'b' }] as const;
(await prompts.select({ name: 'letter', message: '', choices })) satisfies 'a' | 'b';
(await prompts.number({ message: '', required: true })) satisfies number;
