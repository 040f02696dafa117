/** Corrects a selector that is valid only as a full jq program to a call of `query`. */
import { Fault } from '../../errors.ts';
import { compileProgram, parseProgram } from '../../language/compile-program.ts';
import { forEachNode } from '../../language/planner/stages.ts';
import type { Source } from '../../source/source.ts';

async function isProgram(text: string): Promise<boolean> {
  try {
    const tree = parseProgram(text);
    await compileProgram(tree);
    // In `select(.a = 1)`, the assignment is a user error that would select every value.
    let hasAssignment = false;
    forEachNode(tree, (node) => {
      hasAssignment ||= node.type === 'assign';
    });
    return !hasAssignment;
  } catch (error) {
    if (error instanceof Fault) return false;
    throw error;
  }
}

/** Returns `fault`, with a correction if `program` compiles. */
export async function addProgramCorrection(
  fault: Fault,
  source: Source,
  program: string,
): Promise<Fault> {
  if (!(await isProgram(program))) return fault;
  // A selector's input is the array of all records.
  const slurp = source.isSequence || undefined;
  return fault.withDetails({
    correctedOperation: 'query',
    correction: { program, files: [source.file], slurp },
  });
}
