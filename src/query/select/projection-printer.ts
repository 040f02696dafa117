import type { Cursor } from '../../engine/cursor/cursor.ts';
import { KINDS, type Kind } from '../../engine/cursor/node-kind.ts';
import { followSteps, type PathStep } from '../../engine/cursor/parse-path.ts';
import type { Printer, PrintOptions } from '../../engine/printer/printer.ts';
import { bindToCursor, compileExpression } from '../../language/selector/lower-expression.ts';
import { toSegments } from '../../language/selector/selector-expressions.ts';
import { type Projection, toPathStep } from '../../language/selector/selector-stages.ts';
import type { Expression } from '../../language/syntax/syntax-tree.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import { layOutProjection, type ProjectionLayout } from './projection-layout.ts';

/** One output value: the constant text before it, and its path or compiled expression. */
interface ProjectionField {
  prefix: Buffer;
  level: number;
  value: PathStep[] | (() => Value);
}

/** A field without an output, such as `tonumber?` on text, is null. */
function compileSingleOutput(expression: Expression): (input: Value) => Value {
  let result: Value = null;
  const evaluate = compileExpression(expression, (output) => {
    result = output;
  });
  return (input) => {
    result = null;
    evaluate(input);
    return result;
  };
}

/** Prints a projection such as `{id, name: .user.name}` for a node. A missing field is null. */
export class ProjectionPrinter {
  private readonly outputFields: ProjectionField[];
  private readonly suffix: Buffer;

  constructor(
    projection: Projection,
    private readonly cursor: Cursor,
    private readonly printer: Printer,
    private readonly options: PrintOptions,
    level = 0,
  ) {
    const { fields, suffix } = layOutProjection(projection, options, level);
    this.outputFields = fields.map((field) => this.compileField(field));
    this.suffix = Buffer.from(suffix);
  }

  /** The equivalent of `Printer.print` for the projected node. */
  *print(cursor: Cursor): Generator<Buffer> {
    const { depth } = cursor;
    for (const field of this.outputFields) {
      if (this.printOrSeekField(cursor, field)) yield* this.printer.print(cursor, field.level);
      cursor.gotoDepth(depth);
    }
    this.printer.output.writeBytes(this.suffix);
  }

  /** The equivalent of `Printer.printSmall` for the projected node. */
  printSmall(cursor: Cursor): void {
    const { depth } = cursor;
    const { outputFields, printer } = this;
    for (let index = 0; index < outputFields.length; index++) {
      if (this.printOrSeekField(cursor, outputFields[index]))
        printer.printSmall(cursor, outputFields[index].level);
      cursor.gotoDepth(depth);
    }
    printer.output.writeBytes(this.suffix);
  }

  /**
   * Prints `prefix`. If `value` is an existing path, moves the cursor to it and returns true.
   * Otherwise prints the computed value or null.
   */
  private printOrSeekField(cursor: Cursor, { prefix, value }: ProjectionField): boolean {
    this.printer.output.writeBytes(prefix);
    if (Array.isArray(value) && followSteps(cursor, value) === value.length) return true;
    const result = Array.isArray(value) ? null : value();
    this.printer.output.writeText(
      this.colorize(KINDS[getValueType(result)], stringifyValue(result)),
    );
    return false;
  }

  private colorize(role: Kind, text: string): string {
    const { palette } = this.options;
    return palette?.[role] ? palette[role] + text + palette.reset : text;
  }

  private compileField({
    prefix,
    expression,
    level,
  }: ProjectionLayout['fields'][number]): ProjectionField {
    const segments = toSegments(expression);
    const value = segments
      ? segments.filter((segment) => segment.type === 'step').map(toPathStep)
      : bindToCursor(this.cursor, compileSingleOutput(expression));
    return { prefix: Buffer.from(prefix), level, value };
  }
}
