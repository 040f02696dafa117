/** The syntax tree of a jq program. Nodes are plain data, so they can be sent to a worker. */

/** A range of UTF-16 indexes in the program text. */
export interface Span {
  start: number;
  end: number;
}

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%';
export type ComparisonOperator = '==' | '!=' | '<' | '<=' | '>' | '>=';
export type BinaryOperator = ArithmeticOperator | ComparisonOperator | 'and' | 'or' | '//';
export type AssignmentOperator = '=' | '|=' | '//=' | `${ArithmeticOperator}=`;

export type ExpressionData =
  | { type: 'identity' }
  | { type: 'literal'; value: null | boolean | string }
  | { type: 'number'; text: string }
  /** A string with interpolations. `format` applies to the parts that are expressions. */
  | { type: 'template'; format: string; parts: Array<string | Expression> }
  | { type: 'format'; name: string }
  /** `key` is evaluated on the input of `target`. `isOptional` suppresses only this step's error. */
  | {
      type: 'index';
      target: Expression;
      key: Expression;
      isOptional: boolean;
      /** In a selector: the array item that the step selects. `.0` has both a key and an index. */
      itemIndex?: number | undefined;
    }
  | { type: 'slice'; target: Expression; from?: Expression; to?: Expression; isOptional: boolean }
  | { type: 'iterate'; target: Expression; isOptional: boolean }
  | { type: 'array'; body?: Expression }
  | { type: 'object'; entries: ObjectEntry[] }
  | { type: 'negate'; operand: Expression }
  | { type: 'binary'; operator: BinaryOperator; left: Expression; right: Expression }
  | { type: 'assign'; operator: AssignmentOperator; left: Expression; right: Expression }
  /** Right-associative, except where parenthesized. */
  | { type: 'pipe'; left: Expression; right: Expression }
  | { type: 'comma'; items: Expression[] }
  | { type: 'if'; condition: Expression; consequent: Expression; alternate?: Expression }
  | { type: 'try'; body: Expression; handler?: Expression }
  | ({ type: 'reduce' } & Fold)
  | ({ type: 'foreach'; extract?: Expression } & Fold)
  /** `source as patterns[0] ?// patterns[1] | body` */
  | { type: 'bind'; source: Expression; patterns: Pattern[]; body: Expression }
  | { type: 'label'; name: string; body: Expression }
  | { type: 'break'; name: string }
  /** `name` excludes the dollar sign. */
  | { type: 'variable'; name: string }
  /** `..` is a call of `recurse`. */
  | { type: 'call'; name: string; args: Expression[] }
  | { type: 'define'; definitions: Definition[]; body: Expression };

export type Expression = ExpressionData & Span;

export interface Fold {
  source: Expression;
  patterns: Pattern[];
  initial: Expression;
  update: Expression;
}

export interface ObjectEntry {
  key: Expression;
  /** Absent for `{name}` and `{"name"}`, whose value is the input's member. */
  value?: Expression;
}

export type Pattern =
  | { type: 'variable'; name: string }
  | { type: 'array'; items: Pattern[] }
  | { type: 'object'; entries: Array<{ key: Expression; pattern: Pattern }> };

export interface Definition extends Span {
  name: string;
  /** The name of a value parameter starts with a dollar sign. */
  parameters: string[];
  body: Expression;
}

export interface ImportDirective extends Span {
  path: string;
  /** Absent for `include`. */
  alias?: string;
  /** True for `import "path" as $alias`. */
  isData: boolean;
  metadata?: Expression;
}

export interface ProgramTree {
  text: string;
  metadata?: Expression;
  imports: ImportDirective[];
  /** The definitions that precede `body`. */
  definitions: Definition[];
  /** Absent if the text has only directives and definitions. */
  body?: Expression;
}
