import { Cli, z } from 'incur';

Cli.create('hello', { description: 'Greets' })
  .command('greet', {
    description: 'Greet someone',
    args: z.object({ name: z.string() }),
    run: ({ args }) => ({ greeting: `Hello, ${args.name}` }),
  })
  .serve();
