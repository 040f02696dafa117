/** The values that a writer omitted or altered. It is serializable, so workers can return it. */
export interface WriteCounts {
  /** The members that were omitted because a later member has the same key. */
  shadowedMemberCount: number;
  /** The cells to which the formula guard added an apostrophe. */
  guardedCellCount: number;
}

export function createWriteCounts(): WriteCounts {
  return { shadowedMemberCount: 0, guardedCellCount: 0 };
}

/** Adds `counts` to `total`, and resets `counts` to zero. */
export function moveWriteCounts(counts: WriteCounts, total: WriteCounts): WriteCounts {
  total.shadowedMemberCount += counts.shadowedMemberCount;
  total.guardedCellCount += counts.guardedCellCount;
  Object.assign(counts, createWriteCounts());
  return total;
}
