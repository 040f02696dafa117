/** The closed set of error kinds. A convention maps each to an exit status. */
export type FailureKind =
  | 'parse'
  | 'failed'
  | 'usage'
  | 'needs_input'
  | 'io'
  | 'not_found'
  | 'too_large'
  | 'timeout'
  | 'needs_approval'
  | 'conflict'
  | 'pending'
  | 'needs_login'
  | 'internal'
  | 'interrupted';

export type InputValue = string | number | boolean | readonly string[];

/**
 * A command call, expressed as changes to the current call. The kit serializes it as a command
 * line.
 */
export interface Call {
  /**
   * Another command (`'outline'`, `'ticket show'`), which inherits the inputs with matching names.
   */
  command?: string;
  /** Inputs to set, by their names in the definition. `undefined` removes an input. */
  with?: Readonly<Record<string, InputValue | undefined>>;
}

export interface FailureInit {
  kind: FailureKind;
  message: string;
  /** Defaults to `kind`. */
  code?: string;
  /** Additional fields of the error object, printed after `message`. */
  facts?: Readonly<Record<string, unknown>>;
  /** One instruction to an automated caller. */
  agent?: string;
  details?: Readonly<Record<string, unknown>>;
  /** The call to run next. It must succeed without modification. */
  retry?: Call;
  /** The underlying error, which `--verbose` prints. */
  cause?: unknown;
  /** Top-level fields of the error document other than `error`, such as `prompt`. */
  documentFields?: Readonly<Record<string, unknown>>;
}

const FAILURE_BRAND = Symbol.for('bifocal.Failure');

/**
 * An error that the caller can act on. Any other exception from a handler is reported as
 * `internal`.
 */
export class Failure extends Error {
  override readonly name = 'Failure';
  readonly kind: FailureKind;
  readonly code: string;
  readonly facts: Readonly<Record<string, unknown>>;
  readonly agent?: string;
  readonly details?: Readonly<Record<string, unknown>>;
  readonly retry?: Call;
  readonly documentFields?: Readonly<Record<string, unknown>>;

  constructor(init: FailureInit) {
    super(init.message, init.cause === undefined ? undefined : { cause: init.cause });
    this.kind = init.kind;
    this.code = init.code ?? init.kind;
    this.facts = init.facts ?? {};
    this.agent = init.agent;
    this.details = init.details;
    this.retry = init.retry;
    this.documentFields = init.documentFields;
  }

  get [FAILURE_BRAND](): true {
    return true;
  }
}

/** Unlike `instanceof`, also recognizes a `Failure` created by another copy of the kit. */
export function isFailure(value: unknown): value is Failure {
  return typeof value === 'object' && value !== null && FAILURE_BRAND in value;
}

export function createUsageError(
  code: string,
  message: string,
  extraFields: Partial<FailureInit> = {},
): Failure {
  return new Failure({ kind: 'usage', code, message, ...extraFields });
}
