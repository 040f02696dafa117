/** Reads the default attribute values that the internal subset of a DTD declares. */

/** Maps an element name to the default value of each attribute. */
export type AttributeDefaults = Map<string, Map<string, string>>;

/** Matches an attribute-list declaration, or a comment, instruction or string that could contain one. */
const DECLARATION =
  /<!ATTLIST\s+([^\s>"']+)((?:[^<>"']|"[^"]*"|'[^']*')*)|<!--[\s\S]*?(?:-->|$)|<\?[\s\S]*?(?:\?>|$)|"[^"]*"?|'[^']*'?/g;
/** Captures the name of an attribute and its quoted default, which follows the type. */
const DEFINITION =
  /\s+(\S+)\s+(?:(?:NOTATION\s+)?\([^)]*\)|[A-Z]+)\s+(?:#REQUIRED|#IMPLIED|(?:#FIXED\s+)?("[^"]*"|'[^']*'))/gy;

/** `decodeLiteral` returns the value of a quoted attribute literal. */
export function parseAttributeDefaults(
  doctype: string,
  decodeLiteral: (literal: string) => string,
): AttributeDefaults {
  const defaults: AttributeDefaults = new Map();
  const declaredNames = new Set<string>();
  for (const [, element, definitions = ''] of doctype.matchAll(DECLARATION)) {
    for (const [, name, literal] of definitions.matchAll(DEFINITION)) {
      // The first declaration of an attribute takes precedence, even without a default.
      if (declaredNames.has(`${element} ${name}`)) continue;
      declaredNames.add(`${element} ${name}`);
      if (!literal) continue;
      defaults.set(element, (defaults.get(element) ?? new Map()).set(name, decodeLiteral(literal)));
    }
  }
  return defaults;
}
