import { parseArguments, resolveRoute } from '../argv/parse-arguments.ts';
import type { Program } from '../define/definition-types.ts';
import type { ToolDefinition } from './tool-definitions.ts';

export interface ToolCall {
  name: string;
  arguments: Record<string, unknown>;
}

/**
 * Matches `argv`, `nextArgv` and similar fields in compact JSON. It cannot match inside a string,
 * where the quotes are escaped.
 */
const ARGV_FIELD_PATTERN = /(?<=[{,])"(argv|\w+Argv)":(\[(?:"(?:[^"\\]|\\.)*",?)+\])/g;

/** Converts the command lines in results and errors to tool calls. */
export class ToolCallConverter {
  constructor(
    private readonly program: Program,
    private readonly tools: readonly ToolDefinition[],
  ) {}

  /** Parses an `argv` that the kit serialized into its command name and inputs. */
  parseArgv(argv: readonly string[]): ReturnType<typeof parseArguments> & { name: string } {
    const commandRoute = resolveRoute(this.program, argv.slice(1));
    return { ...parseArguments(commandRoute), name: commandRoute.name };
  }

  /** Returns undefined if no tool call is equivalent to `argv`, as when it has an approval flag. */
  toToolCall(argv: readonly string[]): ToolCall | undefined {
    const { name, providedInputs, globals, argumentError } = this.parseArgv(argv);
    const target = this.tools.find((tool) => tool.name === name);
    if (argv[0] !== this.program.name || !target || argumentError) return undefined;
    for (const key of Object.keys(this.program.serverOptions?.fields ?? {}))
      delete providedInputs[key];
    if (Object.keys(providedInputs).some((key) => !target.parameters[key])) return undefined;
    const toolGlobals = Object.entries(globals).filter(([key]) => target.parameters[key]);
    return {
      name: target.tool.name,
      arguments: { ...providedInputs, ...Object.fromEntries(toolGlobals) },
    };
  }

  /**
   * Adds `nextCall` after `nextArgv`, and likewise for each argv field. Edits `json` as text to
   * preserve number literals.
   */
  addToolCalls(json: string): string {
    return json.replace(ARGV_FIELD_PATTERN, (match, key: string, argv: string) => {
      const call = this.toToolCall(JSON.parse(argv) as string[]);
      const name = key === 'argv' ? 'call' : key.replace(/Argv$/, 'Call');
      return call ? `${match},"${name}":${JSON.stringify(call)}` : match;
    });
  }
}
