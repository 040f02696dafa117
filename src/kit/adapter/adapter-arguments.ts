/** Separates the adapter's options from the program's own arguments, and joins them for a retry. */

/** Each option of the adapter that takes a value, and its name in the kit. */
const VALUE_OPTIONS: ReadonlyMap<string, string> = new Map([
  ['--answer', '--answer'],
  ['--plan-digest', '--plan-digest'],
  // Many programs define their own `--timeout`.
  ['--command-timeout', '--timeout'],
]);
const FLAGS: ReadonlySet<string> = new Set(['--json', '--approve', '--dry-run']);

export interface SplitArguments {
  programArgs: string[];
  kitArgs: string[];
}

/** Returns the index of the `--` that ends the options in `args`, or `args.length`. */
export function findOptionsEnd(args: readonly string[]): number {
  const index = args.indexOf('--');
  return index < 0 ? args.length : index;
}

/** An option in `programOptions` is left to the program, even if the adapter defines it. */
export function splitArguments(
  argv: readonly string[],
  programOptions: readonly string[],
): SplitArguments {
  const programArgs: string[] = [];
  const kitArgs: string[] = [];
  const endIndex = findOptionsEnd(argv);
  for (let index = 0; index < endIndex; index++) {
    const argument = argv[index];
    const [option] = argument.split('=', 1);
    const kitOption = VALUE_OPTIONS.get(option);
    // The client starts its arguments with these two. Elsewhere `--progress` is the program's.
    if (index === 1 && argument === '--progress' && argv[0] === '--json') continue;
    if (FLAGS.has(option) && !programOptions.includes(option)) kitArgs.push(argument);
    else if (!kitOption) programArgs.push(argument);
    else {
      kitArgs.push(kitOption + argument.slice(option.length));
      if (option === argument && index + 1 < endIndex) kitArgs.push(argv[++index]);
    }
  }
  return { programArgs: programArgs.concat(argv.slice(endIndex)), kitArgs };
}

/** The inverse of `splitArguments`. `programArgs` keeps its text and order. */
export function joinArguments({ programArgs, kitArgs }: SplitArguments): string[] {
  const adapterArgs = kitArgs.map((word) => (word === '--timeout' ? '--command-timeout' : word));
  return programArgs.toSpliced(findOptionsEnd(programArgs), 0, ...adapterArgs);
}
