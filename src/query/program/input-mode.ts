/** Selects the inputs of a program, and how they are read. */
export interface InputModeOptions {
  /** Runs the program once, on the array of all inputs. */
  slurp?: boolean | undefined;
  /** Runs the program once, on `null`. It can read the inputs with `input` and `inputs`. */
  nullInput?: boolean | undefined;
  /** Reads each line as a string or, with `slurp`, all the text as one string. */
  rawInput?: boolean | undefined;
  /** The CSV and TSV columns that are read as text even if they are numeric. */
  text?: readonly string[] | undefined;
}
