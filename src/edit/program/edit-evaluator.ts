/** Runs an edit's program on one input at a time, in any thread. */
import { Fault } from '../../errors.ts';
import type { Program, Runtime } from '../../language/compile-program.ts';
import type { Value } from '../../value/value.ts';

export class EditEvaluator {
  private output: Value | undefined = undefined;

  constructor(
    private readonly program: Program,
    private readonly runtime: Runtime,
  ) {}

  /** Returns the program's output, or undefined if it has none. Several outputs are an error. */
  evaluateInput(input: Value): Value | undefined {
    this.output = undefined;
    this.program.run(input, this.acceptOutput, this.runtime);
    return this.output;
  }

  private readonly acceptOutput = (output: Value): void => {
    if (this.output !== undefined) {
      throw new Fault({
        kind: 'failed',
        code: 'runtime_error',
        message: 'The program has several outputs for one input, and an edit takes at most one',
        hint: 'To change several nodes, update them in place, as in .items[] |= f or (.a, .b) = 0.',
      });
    }
    this.output = output;
  };
}
