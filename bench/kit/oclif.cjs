const { Args, Command } = require('@oclif/core');

class Greet extends Command {
  static summary = 'Greet someone';
  static enableJsonFlag = true;
  static args = { name: Args.string({ required: true }) };

  async run() {
    const { args } = await this.parse(Greet);
    return { greeting: `Hello, ${args.name}` };
  }
}

Greet.run(process.argv.slice(3), __dirname);
