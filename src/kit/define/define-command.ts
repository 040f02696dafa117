import type {
  Command,
  CommandMetadata,
  Context,
  Fields,
  Group,
  InputsOf,
} from './definition-types.ts';
import type {
  Chunks,
  Printable,
  SchemaSource,
  StreamResult,
  TextResult,
} from './handler-result.ts';
import type { Awaitable, View } from './runtime-types.ts';

/**
 * The argument of `present`: the result, or one item of a stream. Text results bypass `present`.
 */
type Presented<Result> =
  Result extends StreamResult<infer Item> ? Item : Exclude<Result, TextResult | undefined>;

type HandlerResult<Output> = Printable<Output> | StreamResult<Printable<Output>> | TextResult;

type Simplify<T> = { [Key in keyof T]: T[Key] } & {};

interface CommandDefinition<Positionals extends Fields, Options extends Fields, Output, Result>
  extends CommandMetadata {
  positionals?: Positionals;
  options?: Options;
  output?: SchemaSource<Output>;
  run(inputs: Simplify<InputsOf<Positionals & Options>>, ctx: Context): Awaitable<Result>;
  /** Formats `result` in person mode. Declare it after `run`, from which its type is inferred. */
  present?(
    result: Presented<Result>,
    view: View,
    inputs: Simplify<InputsOf<Positionals & Options>>,
  ): Awaitable<Chunks>;
}

type NoFields = Record<never, never>;

export function command<
  Positionals extends Fields = NoFields,
  Options extends Fields = NoFields,
  Output = unknown,
  Result extends HandlerResult<Output> = HandlerResult<Output>,
>(
  definition: CommandDefinition<Positionals, Options, Output, Result>,
): Command<Simplify<InputsOf<Positionals & Options>>, Result> {
  return definition;
}

/** Defines subcommands with a common prefix: `ticket create`, `ticket show`. */
export function group(definition: Group): Group {
  return definition;
}

export function isGroup(entry: Command | Group): entry is Group {
  return 'commands' in entry;
}

/** Whether the command is included in the MCP tools and the skill. */
export function isTool({ tool, hidden, terminal }: CommandMetadata): boolean {
  return tool !== false && !hidden && !terminal;
}
