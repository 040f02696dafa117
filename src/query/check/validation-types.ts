/** The public types of schema validation. */

export interface Violation {
  path: string;
  line: number;
  col: number;
  message: string;
  keyword: string;
  schemaPath: string;
}

export interface ValidationResult {
  violations: Violation[];
  /** Includes the violations that `limit` omits from `violations`. */
  totalViolations: number;
}

export interface ValidateOptions {
  /** The nodes to validate. Defaults to the root, or to each record of a record file. */
  path?: string | undefined;
  /** The maximum number of violations to list; 0 for all. Defaults to 200, within 32 KB. */
  limit?: number | undefined;
}
