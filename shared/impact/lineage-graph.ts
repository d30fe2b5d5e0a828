import { url } from '../catalog/api.ts';
import { type Catalog, isKind } from '../catalog/catalog.ts';
import type { EdgeEnd, Reference } from '../catalog/entities.ts';
import { joinFqn, splitFqn } from '../catalog/fqn.ts';
import { mappingsOf } from '../ownership/mappings.ts';
import { byText, groupBy } from '../util/collections.ts';
import { messageOf, Unavailable } from '../util/errors.ts';
import type { Owner } from './model.ts';

/** Entity types that only other tools write. Most dashboards are linked to tables through a data model. */
const OTHER_COLLECTIONS: ReadonlyMap<string, string> = new Map([
  ['dashboardDataModel', 'dashboard/datamodels'],
  ['chart', 'charts'],
  ['metric', 'metrics'],
  ['searchIndex', 'searchIndexes'],
  ['storedProcedure', 'storedProcedures'],
]);

export type GraphReader = Pick<Catalog, 'named' | 'get' | 'edgesOf'>;

/** A mapping, seen from its source column. */
export interface Feed {
  from: string;
  target: EdgeEnd;
  column: string;
}

/** The edges out of one entity. Columns are looked up by their path in lower case. */
export interface Outflow {
  targets: EdgeEnd[];
  unmapped: EdgeEnd[];
  feeds: Feed[];
  byColumn: Map<string, Feed[]>;
  /** The feeds from fields at any depth below a column. */
  byEnclosing: Map<string, { feed: Feed }[]>;
}

/** `a.b.c` lies in `a` and `a.b`. */
export function enclosing(column: string): string[] {
  const parts = splitFqn(column);
  return parts.slice(1).map((_, index) => joinFqn(parts.slice(0, index + 1)));
}

/** The catalog's lineage, read as it is needed, and each entity once. */
export class LineageGraph {
  /** Why something was left unread. Empty unless there is a budget. */
  readonly gaps: Set<string> = new Set();
  private readonly answers: Map<string, Promise<unknown>> = new Map();

  /** With a `budget` of reads, failed reads and those past it are listed in `gaps`. Without one, a failure throws. */
  constructor(
    private readonly catalog: GraphReader,
    private readonly budget?: number,
  ) {}

  outOf(end: EdgeEnd): Promise<Outflow | undefined> {
    return this.once(`edges ${end.id}`, async () => {
      const all = await this.catalog.edgesOf(end, 'both');
      if (!all) throw new Error(`The catalog shows no lineage for ${end.fqn}: it may just have been deleted`);
      const edges = all.filter(({ from, to }) => from.id === end.id && !to.deleted);
      const feeds = edges.flatMap((edge) =>
        mappingsOf(edge).map(({ from, to }) => ({
          from: from.slice(1).toLowerCase(),
          target: edge.to,
          column: to.slice(1),
        })),
      );
      const mapped = new Set(feeds.map(({ target }) => target.id));
      const targets = edges.map(({ to }) => to).filter(({ id }) => id !== end.id);
      const nested = feeds.flatMap((feed) => enclosing(feed.from).map((parent) => ({ parent, feed })));
      return {
        targets,
        unmapped: targets.filter(({ id }) => !mapped.has(id)),
        feeds,
        byColumn: groupBy(feeds, ({ from }) => from),
        byEnclosing: groupBy(nested, ({ parent }) => parent),
      };
    });
  }

  ownersOf({ id, type, fqn }: EdgeEnd): Promise<Owner[] | undefined> {
    return this.once(`owners ${id}`, async () => {
      const collection = OTHER_COLLECTIONS.get(type);
      const entity: { owners?: Reference[] } | undefined = isKind(type)
        ? await this.catalog.named(type, fqn, 'owners')
        : collection === undefined
          ? undefined
          : await this.catalog.get(`/${collection}${url`/${id}?fields=owners`}`);
      const owners = entity && (entity.owners ?? []).filter((owner) => !owner.deleted).map(ownerIn);
      return owners?.sort((one, other) => byText(one.name, other.name));
    });
  }

  private once<Answer>(question: string, read: () => Promise<Answer>): Promise<Answer | undefined> {
    const known = this.answers.get(question) as Promise<Answer> | undefined;
    if (known) return known;
    if (this.budget !== undefined && this.answers.size >= this.budget) {
      this.gaps.add(`Reading stopped after ${this.budget} calls to the catalog. lakeline impact has no such limit`);
      return Promise.resolve(undefined);
    }
    const answer = read().catch((error: unknown) => {
      if (this.budget === undefined || error instanceof Unavailable) throw error;
      this.gaps.add(messageOf(error));
      return undefined;
    });
    this.answers.set(question, answer);
    return answer;
  }
}

export function ownerIn({ type, id, name, fullyQualifiedName }: Reference & { name?: string }): Owner {
  return { type, name: name ?? fullyQualifiedName ?? id };
}
