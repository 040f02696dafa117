/** Finds natives by `name/arity`. Rarely used groups are loaded only for programs that use them. */

import type { Native } from '../compiler/term.ts';
import { COLLECTION_NATIVES } from './collection-natives.ts';
import { CORE_NATIVES } from './core-natives.ts';
import { STRING_NATIVES } from './string-natives.ts';

interface LazyGroup {
  signatures: string[];
  load(): Promise<{ NATIVES: Record<string, Native> }>;
}

function listSignatures(...namesByArity: string[]): string[] {
  return namesByArity.flatMap((names, arity) =>
    (names.match(/\w+/g) ?? []).map((name) => `${name}/${arity}`),
  );
}

const LAZY_GROUPS: LazyGroup[] = [
  {
    signatures: listSignatures(
      '',
      'test match capture scan',
      'test match capture scan split _find_replacements _interleave',
    ),
    load: () => import('./regex-natives.ts'),
  },
  {
    signatures: listSignatures(
      'gmtime localtime mktime todate todateiso8601 fromdate fromdateiso8601',
      'strftime strflocaltime strptime',
    ),
    load: () => import('./date-natives.ts'),
  },
  {
    signatures: listSignatures(
      `acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 frexp gamma j0 j1
       lgamma lgamma_r log log10 log1p log2 logb modf nearbyint rint significand sin sinh tan tanh
       tgamma trunc y0 y1`,
      '',
      `atan2 copysign drem fdim fmax fmin fmod hypot jn ldexp nextafter nexttoward pow remainder scalb
       scalbln yn`,
      'fma',
    ),
    load: () => import('./math-natives.ts'),
  },
  { signatures: ['format/1'], load: () => import('./format-natives.ts') },
  { signatures: ['fromjson/0'], load: () => import('./from-json.ts') },
];
const EAGER_GROUPS = [CORE_NATIVES, COLLECTION_NATIVES, STRING_NATIVES];
/** The natives of the lazy groups that this thread has loaded. */
const loadedNatives = new Map<string, Native>();

function findLazyGroup(signature: string): LazyGroup | undefined {
  return LAZY_GROUPS.find((group) => group.signatures.includes(signature));
}

/** For a lazily loaded native, returns an empty object that `loadNatives` completes. */
export function findNative(signature: string): Native | undefined {
  return (
    EAGER_GROUPS.find((group) => signature in group)?.[signature] ??
    loadedNatives.get(signature) ??
    (findLazyGroup(signature) && ({} as Native))
  );
}

export async function loadNatives(natives: ReadonlyMap<string, Native>): Promise<void> {
  for (const [signature, native] of natives) {
    const group = native.call === undefined ? findLazyGroup(signature) : undefined;
    if (group)
      loadedNatives.set(signature, Object.assign(native, (await group.load()).NATIVES[signature]));
  }
}

/** Returns the public signatures among the natives and `otherSignatures`. */
export function listBuiltins(otherSignatures: string[]): string[] {
  const signatures = [
    ...EAGER_GROUPS.flatMap(Object.keys),
    ...LAZY_GROUPS.flatMap((group) => group.signatures),
  ];
  return [...signatures, 'modulemeta/0', ...otherSignatures].filter(
    (name) => !name.startsWith('_'),
  );
}
