/**
 * The types of field, command and program definitions, and of the `Context` that their callbacks
 * receive. They are mutually recursive, so they share one module.
 */

import type { Call, Failure, FailureKind, InputValue } from '../failure.ts';
import type { Convention } from './convention.ts';
import type { Chunks, SchemaSource } from './handler-result.ts';
import type { ApprovalGate, Choice, Question, QuestionAnswer } from './prompt-definitions.ts';
import type {
  Awaitable,
  CommandLine,
  Environment,
  ErrorObject,
  Mode,
  OperationStore,
  ProgramDirectories,
  ResourceLifecycle,
  SpawnResult,
  SpawnSettings,
  Stdin,
  View,
  Warning,
} from './runtime-types.ts';

export type Inputs = Readonly<Record<string, InputValue | undefined>>;

export type FieldType = 'flag' | 'string' | 'integer' | 'choice' | 'bytes' | 'duration';

/** Computes choices at run time. `inputs` contains the inputs declared before this one. */
export type ChoiceSource = (inputs: Inputs, ctx: Context) => Awaitable<readonly Choice[]>;

export interface FieldSettings<Value> {
  summary?: string;
  /** The one-letter option name, without the dash. */
  short?: string;
  /** The name of the value in help, such as `FILE`. */
  placeholder?: string;
  default?: Value | readonly Value[];
  required?: boolean;
  /** A repeatable option or a variadic positional. The handler receives an array. */
  many?: boolean;
  /** The environment variable that supplies the value if argv does not. */
  env?: string;
  /**
   * The prompt message for a missing value. With `default`, it is shown only if another input must
   * be prompted for.
   */
  ask?: string;
  /** The code of the `needs_input` error for the `ask` prompt. */
  code?: string;
  /** The value is never displayed, logged or included in a retry. */
  secret?: boolean;
  /** The value is the path of a file that the command reads or writes. */
  path?: 'read' | 'write';
  /** If omitted, the command reads stdin, which is unavailable with `--async`. */
  stdin?: boolean;
  /** The input is omitted from help. */
  hidden?: boolean;
  /** Returns an error message if `value` is invalid. Applies to arguments and prompt answers. */
  validate?(value: Value): string | undefined;
  /** Returns the shell completion candidates for `prefix`. */
  complete?(prefix: string, inputs: Inputs, ctx: Context): Awaitable<readonly string[]>;
}

export interface NumericRange {
  min?: number;
  max?: number;
}

/** One input of a command. `Input` is the type that the handler receives. */
export interface Field<Input = unknown>
  extends FieldSettings<string | number | boolean>,
    NumericRange {
  type: FieldType;
  choices?: readonly Choice[] | ChoiceSource;
  /** A phantom property for type inference. It is never set. */
  readonly input?: [Input];
}

export type Fields = Readonly<Record<string, Field>>;

export type InputsOf<FieldMap extends Fields> = {
  -readonly [Name in keyof FieldMap]: FieldMap[Name] extends Field<infer Input> ? Input : never;
};

export interface Example {
  summary: string;
  /** The arguments that follow the command's name. */
  args: readonly string[];
}

/** The format of a result: one JSON document, JSON Lines, or other text. */
export type OutputFormat = 'json' | 'json-lines' | 'text';

/** The static properties of a command. */
export interface CommandMetadata {
  summary: string;
  description?: string;
  examples?: readonly Example[];
  /** The command has no side effects. */
  readOnly?: boolean;
  /** The command may overwrite or delete data. */
  destructive?: boolean;
  /** The command requires an interactive terminal. In program mode it fails with a usage error. */
  terminal?: boolean;
  /** The command is long-running, and accepts `--async`. */
  long?: boolean;
  /**
   * The handler calls `ctx.approve`. Adds `--dry-run` and either `--approve` or the listed flags.
   */
  approval?: boolean | readonly string[];
  /** The command runs only if the program's `login.check` returns true. */
  needsLogin?: boolean;
  /** The error kinds that the handler may throw. */
  errors?: readonly FailureKind[];
  /** Dotted paths of the result fields that only `--verbose` prints: `'log'`, `'entries.bytes'`. */
  detail?: readonly string[];
  /** The possible formats of the result. Defaults to `['json']`. */
  forms?: readonly OutputFormat[];
  /** The command runs until its caller disconnects, like a server, and has no default timeout. */
  endless?: boolean;
  /**
   * The handler reports progress or calls `ctx.startWatchdog` before it blocks for long, so a short
   * run omits the watchdog thread and starts sooner.
   */
  cooperative?: boolean;
  /** If false, the command is omitted from the MCP tools and the skill. */
  tool?: boolean;
  /** The command is omitted from help. */
  hidden?: boolean;
}

export interface Command<Inputs = never, Result = unknown> extends CommandMetadata {
  /** In argv order. Each is optional unless it sets `required`. */
  positionals?: Fields;
  options?: Fields;
  /** The schema of the result, or of each item of a stream. */
  output?: SchemaSource;
  run(inputs: Inputs, ctx: Context): Awaitable<Result>;
  present?(result: never, view: View, inputs: Inputs): Awaitable<Chunks>;
}

export interface Group {
  summary: string;
  commands: Commands;
}

export type Commands = Readonly<Record<string, Command | Group>>;

/** The tokenized command line that `rewrite` receives before parsing. */
export interface ArgvSummary {
  mode: Mode;
  /** The name of the command or group in argv, if any. */
  command: string | undefined;
  /** Each option as written (`--json`, `-k`), with its index in argv. Values are omitted. */
  options: readonly { name: string; index: number }[];
  /** The arguments that are neither options nor values of known options. */
  operands: readonly string[];
  /** The index in argv of each operand. */
  operandIndexes: readonly number[];
}

export interface DoctorCheckResult {
  ok: boolean;
  message: string;
}

/** Documentation for agents that cannot be derived from the command definitions. */
export interface AgentGuide {
  /** What the program does and when to use it, in at most 1,024 characters. */
  description: string;
  /** Markdown inserted into the skill before the command list. */
  skill?: string;
  /** If true, `skill` is the whole body, without the generated command list and error table. */
  isSkillComplete?: boolean;
  /** Text added to the MCP server's instructions. */
  tools?: string;
  /** Shortens the MCP tool list, which then has no output schemas. Every parameter still works. */
  compactTools?: {
    /** Replaces the description of a command, by its name. */
    descriptions: Readonly<Record<string, string>>;
    /** Parameters that are listed without a description, because `tools` describes them once. */
    sharedParameters: readonly string[];
    /** Rarely used parameters, which only the server's instructions list. */
    unlistedParameters: readonly string[];
  };
}

/** Options that only the command line of `mcp` can set. They are never parameters of a tool. */
export interface ServerOptions {
  /** Added to the options of `mcp`. */
  fields: Fields;
  /** Called once at start-up. Each tool call receives the results that its command declares. */
  resolveInputs(inputs: Inputs, ctx: Context): Awaitable<Inputs>;
}

export interface ProgramSettings {
  name: string;
  version: string;
  summary: string;
  description?: string;
  /** Additional usage lines in help, for syntax that `rewrite` accepts: `'[FILE...]'`. */
  usage?: readonly string[];
  /** The examples that top-level help starts with. `args` follow the program's name. */
  examples?: readonly Example[];
  /** In person mode, a result that is longer than the terminal is shown in a pager. */
  pager?: boolean;
  /** Defaults to `filter`. */
  convention?: Convention;
  commands?: Commands;
  /** The command that runs if argv names none. A single-command program needs no `commands`. */
  command?: Command;
  /** Converts an error that a handler throws to a `Failure`, or returns it unchanged. */
  translateError?(error: unknown): unknown;
  /** Returns a line to print below the message of `error` in person mode. */
  presentError?(error: ErrorObject): string | undefined;
  /** Transforms `argv` before it is parsed. May throw a usage `Failure`. */
  rewrite?(argv: readonly string[], argvSummary: ArgvSummary): Awaitable<readonly string[]>;
  /**
   * For commands with `needsLogin`: `check` returns whether the caller is logged in, and `call` is
   * the login command.
   */
  login?: { check(ctx: Context): Awaitable<boolean>; call: Call };
  /** The checks that `doctor` runs, by name. */
  checks?: Readonly<Record<string, (ctx: Context) => Awaitable<DoctorCheckResult>>>;
  /** Called only by the `skill` and `mcp` commands. */
  guide?(): Awaitable<AgentGuide>;
  serverOptions?: ServerOptions;
  /** The idle timeout in program mode. Defaults to 60. */
  idleSeconds?: number;
  /** Opens the store of operation records. Defaults to files in the state directory. */
  operationStore?(context: Pick<Context, 'env' | 'folders'>): Awaitable<OperationStore>;
}

export interface Program extends ProgramSettings {
  convention: Convention;
  /** The declared commands and the built-in commands. */
  commands: Commands;
  /** Parses `process.argv`, runs the command, prints its result and exits the process. */
  main(): Promise<void>;
  /**
   * Converts the serialized inputs of a call to the arguments of a program that has its own parser.
   * @internal
   */
  formatArguments?(args: string[]): string[];
  /**
   * Set by `main`: the `args` and `cwd` that spawn this program again, and the child processes that
   * must outlive it.
   */
  spawnInfo?: { args: string[]; cwd: string; detachedPids: number[] };
}

/** The API available to a handler. Its methods do not use `this`, so they can be destructured. */
export interface Context {
  readonly program: Program;
  readonly mode: Mode;
  /** The rule that selected `mode`. */
  readonly modeReason: string;
  readonly compact: boolean;
  readonly verbose: boolean;
  /** Whether color is enabled on stdout. Always false in program mode. */
  readonly color: boolean;
  /** The absolute working directory, with `--cwd` applied. */
  readonly cwd: string;
  readonly env: Environment;
  readonly folders: ProgramDirectories;
  /** Aborted when the run is interrupted or times out. */
  readonly signal: AbortSignal;
  /** Undefined if the host has no stdin, as under MCP. */
  readonly stdin: Stdin | undefined;
  /** The maximum result size in bytes. A larger result fails with `too_large`. */
  readonly outputLimit: number | undefined;
  /** True if the host confines paths to a root directory, as under MCP. */
  readonly isConfined: boolean;

  /**
   * Resolves `path` against `cwd`. If the host confines paths to a root directory, as under MCP,
   * throws a `usage` failure with the code `outside_root` for a path outside it.
   */
  resolve(path: string): string;
  /**
   * Returns a resource for the exclusive use of this call. When the call ends, a long-lived host
   * caches the resource under `key`, and the command line closes it. The resource must not retain
   * `ctx`.
   */
  keep<T>(key: string, lifecycle: ResourceLifecycle<T>): Promise<T>;
  /**
   * Resets the idle timeout and reports progress. Output is throttled, so frequent calls are cheap.
   */
  progress(operation: string, done?: number, total?: number): void;
  /** Writes `message` as a line of the log, on stderr, and resets the idle timeout. */
  log(message: string): void;
  /** Sets the phase name for timeout errors and `doctor`. `name` must not contain user data. */
  phase(name: string): void;
  /** In a `cooperative` command, precedes work that can block without reporting progress. */
  startWatchdog(): void;
  /** Awaits `promise`, and pauses the idle timeout meanwhile. Rejects if the run is aborted. */
  waitFor<T>(promise: Promise<T>): Promise<T>;
  /**
   * Runs the executable `file`, and resolves when it exits, with any status. Its output resets the
   * idle timeout. It and its descendants are terminated however the run ends.
   */
  spawn(file: string, args?: readonly string[], settings?: SpawnSettings): Promise<SpawnResult>;
  /** Returns the input `question.name` if it is set. Otherwise prompts, or ends the run. */
  ask<const Q extends Question>(question: Q): Promise<QuestionAnswer<Q>>;
  /**
   * Resolves once `gate.plan` is approved. Otherwise the run ends and the handler never resumes.
   * Call it before any side effect.
   */
  approve(gate: ApprovalGate): Promise<void>;
  /**
   * Registers a hook that runs however the run ends, in reverse order of registration. A promise
   * that it returns is awaited for the grace period, unless the handler is blocked. Returns a
   * function that unregisters it.
   */
  onExit(hook: () => unknown): () => void;
  /** Sets the exit status of a run that returns a result. */
  setStatus(status: number): void;
  /**
   * Records a warning. It is printed on stderr if the run succeeds, and is added to the error as
   * `warnings` if it fails.
   */
  warn(warning: Warning): void;
  /** Serializes `call` as a command line, for the `next` and `nextArgv` fields of a result. */
  spell(call: Call): CommandLine;
  /** Converts `failure` to its printed form, for a result that lists errors. */
  describe(failure: Failure): ErrorObject;
}
