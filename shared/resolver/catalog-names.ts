import { type CatalogReader, type Kind, literalPattern, type Searchable } from '../catalog/catalog.ts';
import type { Entity } from '../catalog/entities.ts';
import { joinFqn, splitFqn } from '../catalog/fqn.ts';
import type { SeenTables } from '../catalog/seen-tables.ts';
import { plainLocation } from '../storage/location.ts';
import { anySpelling, locationKey } from '../storage/spellings.ts';
import { uniqueBy } from '../util/collections.ts';
import type { Listed } from './listed.ts';

const LOCATION_FIELDS = { table: 'locationPath', container: 'fullPath' } as const;

export interface NameSource extends Pick<CatalogReader, 'search'> {
  named(kind: Kind, fqn: string): Promise<Entity | undefined>;
  seen?: SeenTables | undefined;
}

/** What the catalog knows of names and locations. Each question is asked once. */
export class CatalogNames {
  private readonly answers: Map<string, Promise<unknown>> = new Map();
  private readonly found: Map<string, boolean> = new Map();

  constructor(
    private readonly catalog: NameSource,
    private readonly listed?: Listed,
  ) {}

  /** Whether a table of this name is live. */
  async hasTable(fqn: string): Promise<boolean> {
    if (this.catalog.seen?.get(fqn)) {
      this.found.set(`table ${fqn}`, true);
      return true;
    }
    return fqn === this.listed?.unchanged || (await this.live('table', fqn)) !== undefined;
  }

  async live(kind: Kind, fqn: string): Promise<Entity | undefined> {
    const entity = await this.named(kind, fqn);
    return entity?.deleted ? undefined : entity;
  }

  async named(kind: Kind, fqn: string): Promise<Entity | undefined> {
    const entity = await this.once(`${kind} ${fqn}`, () => this.catalog.named(kind, fqn));
    this.found.set(`${kind} ${fqn}`, entity !== undefined);
    return entity;
  }

  /** Whether the entity was in the catalog, live or soft-deleted; undefined if we have not asked. */
  observed(kind: Kind, fqn: string): boolean | undefined {
    return this.found.get(`${kind} ${fqn}`);
  }

  /** Live entities whose whole name matches in any letter case. An undefined part matches any. */
  async matching(kind: Searchable, parts: (string | undefined)[]): Promise<Entity[]> {
    const pattern = parts.map((part) => (part === undefined ? '*' : literalPattern(joinFqn([part.toLowerCase()]))));
    const hits = await this.search(kind, 'fullyQualifiedName', pattern.join('.'));
    return this.confirmed(kind, hits, (entity) => {
      const names = splitFqn(entity.fullyQualifiedName.toLowerCase());
      return (
        names.length === parts.length &&
        parts.every((part, index) => (part?.toLowerCase() ?? names[index]) === names[index])
      );
    });
  }

  /** The catalog's spellings of a table's name, or else the given name under the catalog's spelling of its schema. */
  async spellings(parts: string[]): Promise<string[]> {
    const fqn = joinFqn(parts);
    if (await this.hasTable(fqn)) return [fqn];
    const tables = await this.matching('table', parts);
    if (tables.length > 0) return tables.map((table) => table.fullyQualifiedName);
    const parent = parts.slice(0, -1);
    const hasSchema = (await this.live('databaseSchema', joinFqn(parent))) !== undefined;
    // The search index lags, so also look up the name in upper case, the only other common spelling.
    const capitals = joinFqn(parts.map((part, index) => (index >= (hasSchema ? 3 : 2) ? part.toUpperCase() : part)));
    if (await this.live('table', capitals)) return [capitals];
    if (hasSchema) return [fqn];
    const [schema, rival] = await this.matching('databaseSchema', parent);
    return [schema && !rival ? `${schema.fullyQualifiedName}.${joinFqn(parts.slice(-1))}` : fqn];
  }

  /** Live entities that record this location, in any of its spellings. */
  async at(kind: keyof typeof LOCATION_FIELDS, location: string): Promise<Entity[]> {
    return this.confirmed(kind, await this.hitsAt(kind, location), records(kind, location));
  }

  /** The names of the live tables that record this location, among those that `notOurs` lets through. */
  async othersAt(location: string, notOurs: (names: string[]) => Promise<string[]>): Promise<string[]> {
    if (this.listed?.unrecorded && this.listed.location === location) return [];
    const hits = (await this.hitsAt('table', location)).filter(records('table', location));
    const names = await notOurs(hits.map((hit) => hit.fullyQualifiedName));
    const others = hits.filter((hit) => names.includes(hit.fullyQualifiedName));
    return (await this.confirmed('table', others, records('table', location))).map((table) => table.fullyQualifiedName);
  }

  private async hitsAt(kind: keyof typeof LOCATION_FIELDS, location: string): Promise<Entity[]> {
    const field = LOCATION_FIELDS[kind];
    const pattern = anySpelling(literalPattern(location));
    // One prefix search finds the path with or without a last slash, unless similar paths fill all ten hits.
    const near = await this.search(kind, field, `${pattern}*`);
    const exact =
      near.length < 10 ? [] : await Promise.all([pattern, `${pattern}/`].map((one) => this.search(kind, field, one)));
    return [...near, ...exact.flat()];
  }

  private search(kind: Searchable, field: string, pattern: string): Promise<Entity[]> {
    return this.once(`search ${kind} ${field} ${pattern}`, () => this.catalog.search(kind, field, pattern));
  }

  /** The index lags, so a hit counts only if the entity itself still fits. */
  private async confirmed(kind: Searchable, hits: Entity[], fits: (entity: Entity) => boolean): Promise<Entity[]> {
    const candidates = uniqueBy(hits.filter(fits), (hit) => hit.fullyQualifiedName);
    const entities = await Promise.all(candidates.map((hit) => this.live(kind, hit.fullyQualifiedName)));
    return entities.filter((entity) => entity !== undefined).filter(fits);
  }

  private once<Answer>(question: string, ask: () => Promise<Answer>): Promise<Answer> {
    if (!this.answers.has(question)) this.answers.set(question, ask());
    return this.answers.get(question) as Promise<Answer>;
  }
}

function records(kind: keyof typeof LOCATION_FIELDS, location: string): (entity: Entity) => boolean {
  return (entity) => locationKey(plainLocation(entity[LOCATION_FIELDS[kind]] ?? '')) === locationKey(location);
}
