import { type Command, type Context, type InputsOf, type ServerOptions, string } from 'bifocal/kit';

const pluginOptions = {
  plugin: string({
    summary: 'Load this module, which adds formats with registerFormat',
    placeholder: 'MODULE',
    many: true,
  }),
};

type PluginInputs = InputsOf<typeof pluginOptions>;

async function loadPluginInputs({ plugin }: PluginInputs, ctx: Context): Promise<PluginInputs> {
  return { plugin: await (await import('./load-plugins.ts')).loadPlugins(plugin, ctx) };
}

/**
 * A plugin is code, so only the server's command line names one. Its path is resolved at start-up,
 * where the `cwd` of a tool call cannot affect it.
 */
export const pluginServerOptions: ServerOptions = {
  fields: pluginOptions,
  resolveInputs: (inputs, ctx) =>
    (inputs as PluginInputs).plugin.length > 0 ? loadPluginInputs(inputs as PluginInputs, ctx) : {},
};

/** Gives each of `commands` the option `--plugin`, whose modules are loaded before it runs. */
export function addPluginOption(commands: Record<string, Command>): Record<string, Command> {
  for (const [name, command] of Object.entries(commands)) {
    commands[name] = {
      ...command,
      options: { ...command.options, ...pluginOptions },
      async run(inputs: PluginInputs, ctx) {
        if (inputs.plugin.length > 0) await loadPluginInputs(inputs, ctx);
        return command.run(inputs as never, ctx);
      },
    };
  }
  return commands;
}
