import type { Awaitable, Environment, ErrorObject, Warning } from '../define/runtime-types.ts';
import type { Prompt } from '../interact/needs-input.ts';

/** An array answers a checkbox prompt. */
export type Answer = string | number | boolean | readonly (string | number)[];

export interface ClientSettings {
  cwd?: string;
  /** Added to the environment of this process. `undefined` removes a variable. */
  env?: Environment;
}

/** A progress event of either convention. */
export interface ClientProgress {
  /** Minutes and seconds, such as `0:12`. */
  elapsed: string;
  message: string;
  /** From 0 to 1, or null if the total is unknown. */
  fraction: number | null;
  /** `operations/<id>`, if the program reports it. */
  operation?: string;
}

export interface ApprovalRequest {
  message: string;
  code: string;
  plan: Readonly<Record<string, unknown>>;
}

export interface RunOptions<Answers = Record<string, Answer | undefined>> {
  /** The answers to prompts, by prompt name. An answer is sent only if its prompt appears. */
  answers?: Readonly<Answers>;
  /** Called for a prompt that `answers` omits. Returns undefined to leave it unanswered. */
  onPrompt?(prompt: Prompt): Awaitable<Answer | undefined>;
  /** Called for each approval gate. Only `true` approves `request.plan`. */
  onApproval?(request: ApprovalRequest): Awaitable<boolean>;
  onProgress?(progress: ClientProgress): void;
  onWarning?(warning: Warning): void;
  /** Receives log events, and each line of stderr that is not an event. */
  onLog?(text: string): void;
  /** The stdin of the program. It is sent again with each retry. */
  input?: string | Uint8Array;
  /** Stops the program, cancels an operation that this call started, and rejects with `reason`. */
  signal?: AbortSignal;
}

export interface DryRunResult {
  dryRun: true;
  plan: Record<string, unknown>;
}

/** The longest key of `Commands` that is a prefix of `Args`. */
type CommandName<Commands, Args, Prefix extends string = '', Match = ''> = Args extends readonly [
  infer Word extends string,
  ...infer Rest,
]
  ? CommandName<
      Commands,
      Rest,
      `${Prefix}${Word} `,
      `${Prefix}${Word}` extends keyof Commands ? `${Prefix}${Word}` : Match
    >
  : Match;

/** The `Member` type of the command that `Args` names, or `Fallback` if that is unknown. */
type CommandMember<Commands, Args, Member extends string, Fallback> =
  Commands extends Record<CommandName<Commands, Args>, Record<Member, infer Type>>
    ? Type
    : Fallback;

type OptionsOf<Commands, Args> = RunOptions<
  CommandMember<Commands, Args, 'answers', Record<string, Answer | undefined>>
>;

type HasDryRunFlag<Args> = Args extends readonly [infer Word, ...infer Rest]
  ? [Word] extends ['--dry-run']
    ? true
    : HasDryRunFlag<Rest>
  : false;

type ResultOf<Commands, Args> =
  HasDryRunFlag<Args> extends true
    ? DryRunResult
    : CommandMember<Commands, Args, 'result', unknown>;

/** `Commands` is the interface that `contract --to typescript` generates. */
export interface Client<Commands = unknown> {
  /** Returns the JSON document that the command prints, or the result of its operation. */
  run<const Args extends readonly string[]>(
    args: Args,
    options?: OptionsOf<Commands, Args>,
  ): Promise<ResultOf<Commands, Args>>;
  /** Yields each item of a JSON Lines result as it arrives. Ending the loop stops the program. */
  stream<const Args extends readonly string[]>(
    args: Args,
    options?: OptionsOf<Commands, Args>,
  ): AsyncGenerator<ResultOf<Commands, Args>, void>;
  /** Returns the result unparsed: text, or JSON whose numbers must keep their literals. */
  runText<const Args extends readonly string[]>(
    args: Args,
    options?: OptionsOf<Commands, Args>,
  ): Promise<string>;
}

/** The error document of the contract. */
export interface ReportedError {
  error: ErrorObject;
  prompt?: Prompt;
  prompts?: Prompt[];
}

/** An error that the program reported and the client could not resolve. */
export class CommandError extends Error {
  override readonly name = 'CommandError';
  readonly kind: ErrorObject['kind'];
  readonly code: string;

  constructor(
    readonly document: ReportedError,
    /** The exit status, or null if a signal terminated the program. */
    readonly status: number | null,
  ) {
    super(document.error.message);
    this.kind = document.error.kind;
    this.code = document.error.code;
  }
}
