import { Fault } from '../../errors.ts';
import { VALUE_START } from '../shared/transcript/node-table.ts';
import { StringLineIndex } from '../shared/transcript/string-scanning.ts';
import type { Node } from '../shared/transcript/transcript-builder.ts';
import { resolveScalar } from './core-schema.ts';
import { AMBIGUOUS_INTEGER, type YamlStream } from './yaml-stream.ts';

/** Throws `needs_input` if the value of an integer in `roots` depends on an unstated YAML version. */
export function assertUnambiguousIntegers(
  stream: YamlStream,
  roots: readonly Node[],
  metadata: { file: string },
): void {
  const { builder } = stream;
  const visitedTargets = new Set<Node>();
  const visitNode = (node: Node): void => {
    const target = builder.nodes.resolveAlias(node);
    if (visitedTargets.has(target)) return;
    if (target !== node) visitedTargets.add(target);
    if (builder.getKind(target) !== 'scalar') builder.getChildren(target).forEach(visitNode);
    else if (builder.getUserFlags(target) & AMBIGUOUS_INTEGER)
      throw createVersionFault(stream, target, metadata);
  };
  roots.forEach(visitNode);
}

function createVersionFault(stream: YamlStream, node: Node, metadata: { file: string }): Fault {
  const { source, nodes } = stream.builder;
  const position = new StringLineIndex(source).getPosition(nodes.cells[node + VALUE_START]);
  const literal = /[-+]?\d{1,80}/.exec(stream.getLiteral(node))?.[0] ?? '';
  const legacyValue = resolveScalar(literal, '1.1')?.json ?? 'a string';
  const value = resolveScalar(literal, '1.2')?.json;
  return new Fault({
    kind: 'needs_input',
    code: 'ambiguous_integer',
    message: `${metadata.file}:${position.line}:${position.col}: ${literal} is ${legacyValue} in YAML 1.1, but ${value} in YAML 1.2.`,
    hint: (formatOption) =>
      `Pass ${formatOption('yamlVersion', '1.1')} if the file is for Kubernetes, Ansible or PyYAML, which also reads yes and no as booleans. Otherwise pass ${formatOption('yamlVersion', '1.2')}.`,
    facts: { ...metadata, ...position },
    correction: { yamlVersion: '1.1' },
  });
}
