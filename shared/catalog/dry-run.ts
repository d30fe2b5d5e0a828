import { randomUUID } from 'node:crypto';
import jsonPatch, { type Operation } from 'fast-json-patch';
import { Catalog, type Kind } from './catalog.ts';
import { type Edge, type EdgeDetails, type EdgeEnd, type Entity, type EntityType, entityKey } from './entities.ts';
import { lastName } from './fqn.ts';

/** Reads the real catalog and keeps writes in memory, so the engine runs unchanged and sends nothing. */
export class DryRunCatalog extends Catalog {
  private readonly entities: Map<string, Entity> = new Map();
  private readonly invented: Set<string> = new Set();
  /** For each entity id, the edges changed so far; undefined once deleted. */
  private readonly edges: Map<string, Map<string, Edge | undefined>> = new Map();

  /** It sends no write, so there is nothing to prepare. */
  override writingAfter(): Catalog {
    return this;
  }

  override async named<Extra>(kind: Kind, fqn: string, fields?: string): Promise<(Entity & Extra) | undefined> {
    const own = this.entities.get(entityKey({ type: kind, fqn })) as (Entity & Extra) | undefined;
    return own ?? super.named<Extra>(kind, fqn, fields);
  }

  override async *tablesIn(schema: string): AsyncGenerator<Entity> {
    for await (const table of super.tablesIn(schema)) {
      yield this.entities.get(entityKey({ type: 'table', fqn: table.fullyQualifiedName })) ?? table;
    }
  }

  override async create(kind: Kind, fqn: string, body: object): Promise<Entity> {
    const id = randomUUID();
    this.invented.add(id);
    return this.keep(kind, { ...body, id, name: lastName(fqn), fullyQualifiedName: fqn, version: 0.1, updatedAt: 0 });
  }

  override async patch(type: EntityType, observed: Entity, operations: Operation[]): Promise<Entity> {
    return this.keep(type, jsonPatch.applyPatch(structuredClone(observed), operations).newDocument);
  }

  override async softDelete(type: Kind, observed: Entity): Promise<void> {
    // A table passed by id alone is already deleted, since a dry run never really restored it.
    if (!observed.deleted) this.keep(type, { ...observed, deleted: true });
  }

  override async restore(type: Kind, observed: Entity): Promise<void> {
    this.keep(type, { ...observed, deleted: false });
  }

  override async edgesOf(end: EdgeEnd, direction: 'in' | 'both'): Promise<Edge[] | undefined> {
    const stored = this.invented.has(end.id) ? [] : await super.edgesOf(end, direction);
    if (!stored && !this.entities.has(entityKey(end))) return undefined;
    const changed = this.edges.get(end.id) ?? [];
    return [...new Map([...(stored ?? []).map((edge) => [pairOf(edge), edge] as const), ...changed]).values()]
      .filter((edge) => edge !== undefined)
      .filter((edge) => direction === 'both' || edge.to.id === end.id);
  }

  override async createEdge(edge: Edge): Promise<void> {
    this.keepEdge(edge, edge);
  }

  override async updateEdge(observed: Edge, details: EdgeDetails): Promise<void> {
    this.keepEdge(observed, { ...observed, details });
  }

  override async deleteEdge(edge: Pick<Edge, 'from' | 'to'>): Promise<void> {
    this.keepEdge(edge, undefined);
  }

  override async deploy(): Promise<undefined> {}

  override async write(): Promise<void> {}

  private keep(kind: Kind, entity: Entity): Entity {
    const stored = { ...entity, updatedAt: Math.max(Date.now(), entity.updatedAt + 1) };
    this.entities.set(entityKey({ type: kind, fqn: entity.fullyQualifiedName }), stored);
    return stored;
  }

  private keepEdge(ends: Pick<Edge, 'from' | 'to'>, edge: Edge | undefined): void {
    for (const { id } of [ends.from, ends.to]) {
      this.edges.set(id, (this.edges.get(id) ?? new Map<string, Edge | undefined>()).set(pairOf(ends), edge));
    }
  }
}

function pairOf({ from, to }: Pick<Edge, 'from' | 'to'>): string {
  return `${from.id} ${to.id}`;
}
