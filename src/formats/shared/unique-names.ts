/** Generates unique keys for one object: a duplicate of `name` becomes `name_2`, then `name_3`. */
export class UniqueNameGenerator {
  /** Maps each name in use to the last numeric suffix tried for it. */
  private readonly lastSuffixByName: Map<string, number>;

  constructor(reservedNames: readonly string[] = []) {
    this.lastSuffixByName = new Map(reservedNames.map((name) => [name, 1]));
  }

  allocateName(requestedName: string): string {
    let suffix = this.lastSuffixByName.get(requestedName) ?? 1;
    let name = requestedName;
    while (this.lastSuffixByName.has(name)) name = `${requestedName}_${++suffix}`;
    this.lastSuffixByName.set(requestedName, suffix).set(name, 1);
    return name;
  }
}

/** Returns the key of a column that has no name in the header. */
export function getDefaultColumnName(columnIndex: number): string {
  return `column_${columnIndex + 1}`;
}
