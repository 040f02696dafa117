/**
 * Decides what a term can retain of its input. An accumulator is mutated in place only while
 * nothing else refers to it, so each part of it that a term can retain is released first.
 */

import { createPipe, IDENTITY, type Term } from './term.ts';

const RELEASE_INPUT: Term = { type: 'release', body: IDENTITY };

/** Returns true if the outputs are always scalars. */
function isScalarTerm(term: Term): boolean {
  if (term.type === 'native') return term.native.isScalar === true;
  if (term.type === 'pipe') return isScalarTerm(term.right);
  return term.type === 'binary' && !'+-*'.includes(term.operator);
}

function isIndexChain(term: Term): boolean {
  return term.type === 'identity' || (term.type === 'index' && isIndexChain(term.target));
}

/**
 * Returns an equivalent term whose outputs and bindings share no container that its input's owner
 * may mutate. The term must have finished before the next mutation.
 */
export function insertReleases(term: Term): Term {
  if (isScalarTerm(term)) return term;
  if (isIndexChain(term)) return { type: 'release', body: term };
  switch (term.type) {
    case 'constant':
    case 'variable':
    case 'break':
    case 'path':
    case 'range':
      return term;
    case 'index':
    case 'iterate':
      return { ...term, target: insertReleases(term.target) };
    case 'array':
    case 'first':
    case 'label':
      return { ...term, body: insertReleases(term.body) };
    case 'object':
    case 'comma':
      return { ...term, items: term.items.map(insertReleases) };
    case 'binary':
    case 'alternative':
      return { ...term, left: insertReleases(term.left), right: insertReleases(term.right) };
    case 'pipe':
      return { ...term, left: insertReleases(term.left) };
    case 'if':
      return {
        ...term,
        consequent: insertReleases(term.consequent),
        alternate: insertReleases(term.alternate),
      };
    case 'bind':
      return { ...term, source: insertReleases(term.source), body: insertReleases(term.body) };
    default:
      return releaseInput(term);
  }
}

/** Releases the whole input before `term` runs, unless `term` is known not to read it. */
export function releaseInput(term: Term): Term {
  return readsInput(term) ? createPipe(RELEASE_INPUT, term) : term;
}

function readsInput(term: Term): boolean {
  switch (term.type) {
    case 'constant':
    case 'variable':
      return false;
    case 'pipe':
      return readsInput(term.left);
    case 'iterate':
      return readsInput(term.target);
    case 'index':
      return readsInput(term.target) || readsInput(term.key);
    case 'binary':
      return readsInput(term.left) || readsInput(term.right);
    case 'range':
    case 'comma':
      return term.items.some(readsInput);
    case 'native':
      return !term.native.ignoresInput || term.args.some(readsInput);
    default:
      return true;
  }
}
