import { url } from '../../catalog/api.ts';
import { FIELDS } from '../../catalog/catalog.ts';
import type { Entity } from '../../catalog/entities.ts';
import { joinFqn, splitFqn } from '../../catalog/fqn.ts';
import { visitTables } from '../../catalog/table-pages.ts';
import { bindings } from '../../resolver/binding.ts';
import { notOursAt } from '../../resolver/by-location.ts';
import type { Listed } from '../../resolver/listed.ts';
import { plainLocation } from '../../storage/location.ts';
import { locationKey } from '../../storage/spellings.ts';
import { chunksOf, groupBy } from '../../util/collections.ts';
import type { Session } from '../state/session.ts';
import { unchangedAmong } from './unchanged.ts';

const LOCATIONS_AT_ONCE = 250;

/** Reads the catalog in pages, for what a sweep would otherwise ask about each of these locations. */
export async function listLocations(session: Session, locations: string[]): Promise<Listed[]> {
  if (locations.length === 0) return [];
  const names = new Map<string, string>();
  for (const some of chunksOf(locations, LOCATIONS_AT_ONCE)) {
    for (const { dataset, entity } of await session.ledger.getAll(bindings, some))
      if (entity.type === 'table') names.set(dataset, entity.fqn);
  }
  const unrecorded = await unrecordedAmong(session, locations);
  const unchanged = await unchangedOf(session, new Set(names.values()));
  return locations.map((location) => ({
    location,
    ...(unrecorded.has(location) && { unrecorded: true }),
    ...(unchanged.has(names.get(location) ?? '') && { unchanged: names.get(location) }),
  }));
}

/** A table of any service may record a location, so this takes the whole catalog, or finds nothing. */
async function unrecordedAmong(session: Session, locations: string[]): Promise<Set<string>> {
  const byKey = groupBy(locations, locationKey);
  const unrecorded = new Set(locations);
  const note = async ({ locationPath, fullyQualifiedName }: Entity): Promise<void> => {
    for (const location of (locationPath && byKey.get(locationKey(plainLocation(locationPath)))) || [])
      if ((await notOursAt(session, location, [fullyQualifiedName])).length > 0) unrecorded.delete(location);
  };
  const isWhole = await visitTables(session.catalog, '', locations.length, (tables) => Promise.all(tables.map(note)));
  return isWhole ? unrecorded : new Set();
}

/** Lists each database that has several of their schemas. If too many of its tables are others, lists those schemas. */
async function unchangedOf(session: Session, names: Set<string>): Promise<Set<string>> {
  const unchanged = new Set<string>();
  const list = (filter: string, wanted: number): Promise<boolean> =>
    visitTables(session.catalog, `${filter}&fields=${FIELDS.table},extension`, wanted, async (tables) => {
      const own = tables.filter(({ fullyQualifiedName }) => names.has(fullyQualifiedName));
      for (const name of await unchangedAmong(session, own)) unchanged.add(name);
    });
  for (const [database, inDatabase] of groupBy([...names], (name) => ancestorOf(name, 2))) {
    const schemas = groupBy(inDatabase, (name) => ancestorOf(name, 3));
    if (schemas.size > 1 && (await list(url`&database=${database}`, inDatabase.length))) continue;
    for (const [schema, { length }] of schemas) await list(url`&databaseSchema=${schema}`, length);
  }
  return unchanged;
}

function ancestorOf(fqn: string, parts: number): string {
  return joinFqn(splitFqn(fqn).slice(0, parts));
}
