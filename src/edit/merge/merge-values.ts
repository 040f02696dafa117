/** Computes the merged tree, against which the merged text is verified. */
import { ARRAY, NULL, STRING } from '../../engine/kernels/tape.ts';
import { indexByIdentity } from './match-children.ts';
import {
  formatNodePath,
  getIdentity,
  isAttribute,
  isContainer,
  type MergeNode,
  type Side,
  type SignatureTable,
  type ValueNode,
  type Versions,
} from './merge-node.ts';
import { mergeOrder } from './merge-order.ts';
import { chooseVersion, mapVersions, mergeLines } from './merge-text.ts';

export const CONFLICT_REASONS = ['value', 'removal', 'order', 'text', 'invalid'] as const;

export interface MergeConflict {
  path: string;
  /**
   * `value`: two different values. `removal`: one side removed what the other changed. `order`:
   * incompatible changes to a list. `text`: two different comments or layouts. `invalid`: the
   * combined text does not parse to the merged value.
   */
  reason: (typeof CONFLICT_REASONS)[number];
}

/** The source text information that a value merge requires. */
export interface NodeTexts {
  /** Returns the text of the node and its comments, without white space and commas. */
  getNormalizedText(node: MergeNode): string;
  isMultilineLiteral(node: MergeNode): boolean;
}

/** Merges matched trees. `preferredSide` decides each conflict. */
export class ValueMerger {
  readonly conflicts: MergeConflict[] = [];
  /**
   * By identity, for each node of the result: the side whose value it has, or `both` if its text
   * has to be merged.
   */
  readonly origins = new Map<MergeNode, Side | 'both'>();
  /** By identity: the identities of a merged container's children, in order. */
  readonly childOrders = new Map<MergeNode, MergeNode[]>();

  constructor(
    readonly preferredSide: Side,
    private readonly signatures: SignatureTable,
    private readonly texts: NodeTexts,
  ) {}

  addConflict(node: MergeNode, reason: MergeConflict['reason']): void {
    this.conflicts.push({ path: formatNodePath(node), reason });
  }

  /** `base` is undefined if both sides added the node. */
  mergeNode(base: MergeNode | undefined, ours: MergeNode, theirs: MergeNode): ValueNode {
    const sides = { ours, theirs };
    if (this.canMergeChildren(base, ours, theirs)) return this.mergeContainer(base, ours, theirs);
    // Where a container replaces a scalar or is replaced, comments have no corresponding position.
    const hasContainer = [base ?? ours, ours, theirs].some(isContainer);
    const isChanged = (node: MergeNode): boolean =>
      !base || node.signature !== base.signature || (hasContainer && this.hasTextChange(node));
    if (ours.signature === theirs.signature) {
      this.origins.set(getIdentity(ours), 'both');
      return ours;
    }
    if (!isChanged(ours)) return this.selectSubtree(theirs, 'theirs');
    if (!isChanged(theirs)) return this.selectSubtree(ours, 'ours');
    if (base && [base, ours, theirs].every((node) => this.isMultilineString(node)))
      return this.mergeString({ base, ours, theirs });
    this.addConflict(ours, 'value');
    return this.selectSubtree(sides[this.preferredSide], this.preferredSide);
  }

  /** Two new objects are merged by key. Two new lists or XML elements have no common items. */
  private canMergeChildren(
    base: MergeNode | undefined,
    ours: MergeNode,
    theirs: MergeNode,
  ): boolean {
    if (ours.type !== theirs.type || !isContainer(ours)) return false;
    if (base?.type === ours.type || ours.signature === theirs.signature || !ours.parent)
      return true;
    if (base) return base.type === NULL;
    const isRepeatedKey = ({ children }: MergeNode): boolean =>
      new Set(children.map(({ key }) => key)).size < children.length;
    return ours.type !== ARRAY && !this.signatures.isXml && ![ours, theirs].some(isRepeatedKey);
  }

  private isMultilineString(node: MergeNode): boolean {
    return node.type === STRING && this.texts.isMultilineLiteral(node);
  }

  private hasTextChange(node: MergeNode): boolean {
    return this.texts.getNormalizedText(node) !== this.texts.getNormalizedText(getIdentity(node));
  }

  private selectSubtree(node: MergeNode, side: Side): ValueNode {
    this.origins.set(getIdentity(node), side);
    for (const child of node.children) this.selectSubtree(child, side);
    return node;
  }

  private mergeString(nodes: Versions<MergeNode>): ValueNode {
    const strings = mapVersions(nodes, ({ json }): string => JSON.parse(json));
    const value = mergeLines(strings, (region) => {
      this.addConflict(nodes.ours, 'value');
      return region[this.preferredSide];
    });
    this.origins.set(nodes.base, 'both');
    const annotation = this.mergeProperty('annotation', nodes.base, nodes.ours, nodes.theirs);
    return this.signatures.assignSignature({
      ...nodes.ours,
      annotation,
      json: JSON.stringify(value),
    });
  }

  private mergeProperty(
    name: 'key' | 'annotation',
    base: MergeNode | undefined,
    ours: MergeNode,
    theirs: MergeNode,
  ): string {
    const versions = mapVersions({ base, ours, theirs }, (node) => node?.[name] ?? '');
    const merged = chooseVersion(versions);
    if (merged === undefined) this.addConflict(ours, 'value');
    return merged ?? versions[this.preferredSide];
  }

  private mergeContainer(
    base: MergeNode | undefined,
    ours: MergeNode,
    theirs: MergeNode,
  ): ValueNode {
    const { type } = ours;
    const key = base?.key === undefined ? ours.key : this.mergeProperty('key', base, ours, theirs);
    const lists = {
      base: base?.type === type ? base.children : [],
      ours: ours.children,
      theirs: theirs.children,
    };
    const versions = mapVersions(lists, indexByIdentity);
    const order = this.mergeChildOrder(ours, lists);
    const children: ValueNode[] = [];
    const keptNodes = order.filter((identity) => {
      const child = this.mergeChild(mapVersions(versions, (nodes) => nodes.get(identity)));
      return child && children.push(child);
    });
    this.origins.set(getIdentity(ours), 'both');
    this.childOrders.set(getIdentity(ours), keptNodes);
    const annotation = this.mergeProperty('annotation', base, ours, theirs);
    return this.signatures.assignSignature({
      type,
      key,
      json: '',
      annotation,
      children,
      signature: -1,
    });
  }

  private mergeChildOrder(container: MergeNode, lists: Versions<MergeNode[]>): MergeNode[] {
    const { preferredSide, signatures } = this;
    const isItem = (node: MergeNode): boolean =>
      container.type === ARRAY || (signatures.isXml && !isAttribute(node));
    const mergePart = (isSignificant: boolean): MergeNode[] =>
      mergeOrder(
        mapVersions(lists, (nodes) =>
          nodes.filter((node) => isItem(node) === isSignificant).map(getIdentity),
        ),
        { preferredSide, isSignificant, onConflict: () => this.addConflict(container, 'order') },
      );
    return [...mergePart(false), ...mergePart(true)];
  }

  /** Returns undefined if the child is removed. */
  private mergeChild({
    base,
    ours,
    theirs,
  }: Versions<MergeNode | undefined>): ValueNode | undefined {
    if (ours && theirs) return this.mergeNode(base, ours, theirs);
    const node = ours ?? theirs;
    if (!node) return undefined;
    const side = ours ? 'ours' : 'theirs';
    if (!base) return this.selectSubtree(node, side);
    if (node.signature === base.signature && !this.hasTextChange(node)) return undefined;
    this.addConflict(node, 'removal');
    return side === this.preferredSide ? this.selectSubtree(node, side) : undefined;
  }
}
