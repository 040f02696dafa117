/** Compiles the subschemas that are reachable from a root, and links their references. */
import { Fault } from '../../../errors.ts';
import type { DecodedObject } from '../../../value/value.ts';
import { compileApplicatorKeywords, compileReference } from './applicator-keywords.ts';
import { compileArrayKeywords } from './array-keywords.ts';
import { KeywordReader, type SchemaLinker } from './keyword-reader.ts';
import { compileNumberKeywords } from './number-keywords.ts';
import { compileObjectKeywords } from './object-keywords.ts';
import { SchemaError } from './schema-drafts.ts';
import { type DynamicAnchors, SchemaNode } from './schema-evaluation.ts';
import {
  formatSchemaPath,
  type SchemaLocation,
  type SchemaRegistry,
  type SchemaResource,
} from './schema-registry.ts';
import { compileStringKeywords } from './string-keywords.ts';
import { compileValueKeywords } from './value-keywords.ts';

interface PendingReference {
  reference: string;
  referrer: SchemaLocation;
  onResolved(target: SchemaNode, fragment: string): void;
}

export class SchemaCompiler implements SchemaLinker {
  private readonly nodes = new Map<DecodedObject, SchemaNode>();
  private readonly dynamicAnchors = new Map<SchemaResource, DynamicAnchors>();
  private readonly pendingNodes: SchemaNode[] = [];
  private readonly pendingReferences: PendingReference[] = [];

  constructor(private readonly registry: SchemaRegistry) {}

  /** Returns the complete node for `location`. */
  async compile(location: SchemaLocation): Promise<SchemaNode> {
    const root = this.getNode(location);
    for (;;) {
      for (let node = this.pendingNodes.pop(); node; node = this.pendingNodes.pop())
        this.fillNode(node);
      if (this.pendingReferences.length === 0) return root;
      await this.linkReferences();
    }
  }

  getSubschema(parent: SchemaLocation, tokens: ReadonlyArray<string | number>): SchemaNode {
    let location = parent;
    for (const token of tokens)
      location = this.registry.getChild(location, token) as SchemaLocation;
    return this.getNode(location);
  }

  addReference(
    reference: string,
    referrer: SchemaLocation,
    onResolved: PendingReference['onResolved'],
  ): void {
    this.pendingReferences.push({ reference, referrer, onResolved });
  }

  private getNode(location: SchemaLocation): SchemaNode {
    const { value } = location;
    const existingNode = value instanceof Map ? this.nodes.get(value) : undefined;
    if (existingNode) return existingNode;
    const node = new SchemaNode(location);
    if (value instanceof Map) this.nodes.set(value, node);
    this.pendingNodes.push(node);
    return node;
  }

  /**
   * A reference that fails stays pending for as long as others succeed, because they may load the
   * file that declares its identifier.
   */
  private async linkReferences(): Promise<void> {
    const references = this.pendingReferences.splice(0);
    const errors: Error[] = [];
    for (const pending of references) {
      const { reference, referrer, onResolved } = pending;
      try {
        const [target, fragment] = await this.registry.resolveReference(
          reference,
          referrer.resource,
        );
        onResolved(this.getNode(target), fragment);
      } catch (error) {
        if (!(error instanceof SchemaError || error instanceof Fault)) throw error;
        errors.push(error);
        this.pendingReferences.push(pending);
      }
    }
    if (errors.length === references.length) throw errors[0];
  }

  private getDynamicAnchors(resource: SchemaResource): DynamicAnchors | undefined {
    if (resource.dynamicAnchors.size > 0 && !this.dynamicAnchors.has(resource)) {
      const anchors = [...resource.dynamicAnchors];
      this.dynamicAnchors.set(
        resource,
        new Map(anchors.map(([name, location]) => [name, this.getNode(location)])),
      );
    }
    return this.dynamicAnchors.get(resource);
  }

  private fillNode(node: SchemaNode): void {
    const { value, resource } = node.location;
    const schemaPath = formatSchemaPath(node.location);
    if (value === true) return;
    if (value === false) {
      const location = { keyword: 'false schema', schemaPath: `${schemaPath}/false schema` };
      for (const checks of node.checksByType)
        checks.push((_, evaluation) => evaluation.fail(location, 'boolean schema is false'));
      return;
    }
    if (!(value instanceof Map))
      throw new SchemaError(`${schemaPath} must be an object or a boolean`);
    node.dynamicAnchors = this.getDynamicAnchors(resource);
    const reader = new KeywordReader(node, value, this);
    if (resource.draft <= 7 && value.has('$ref')) {
      // These drafts ignore the siblings of `$ref`.
      compileReference(reader);
      return;
    }
    compileValueKeywords(reader);
    compileApplicatorKeywords(reader);
    compileNumberKeywords(reader);
    compileStringKeywords(reader);
    compileArrayKeywords(reader);
    compileObjectKeywords(reader);
  }
}
