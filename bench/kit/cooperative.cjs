const { command, program, string } = require('bifocal/kit');

const greet = command({
  summary: 'Greet someone',
  positionals: { name: string({ required: true }) },
  cooperative: true,
  run: ({ name }) => ({ greeting: `Hello, ${name}` }),
});

program({ name: 'hello', version: '1.0.0', summary: 'Greets', commands: { greet } }).main();
