import * as z from 'zod';
import { parseWith } from '../../../events/json.ts';
import { mapOf } from '../../../events/limits.ts';
import { checkedAsRead } from '../../util/large-json.ts';
import { header, text } from './fields.ts';
import { type Relation, relationKey } from './relation.ts';

const relation = z.object({
  metadata: z.object({ type: text, database: text, schema: z.string(), name: z.string(), comment: text, owner: text }),
  // A table with too many columns is refused later, on its own.
  columns: mapOf(
    z.object({ name: z.string(), type: text, index: z.number().catch(0), comment: text }),
    Infinity,
  ).transform((columns) =>
    Object.values(columns)
      .sort((one, other) => one.index - other.index)
      .map(({ name, type, comment }) => ({ name, type, comment })),
  ),
});

export const catalogParts = checkedAsRead(relation, ['nodes', 'sources'], ['metadata']);
const relations = z.record(z.string(), catalogParts.schema);
const schema = z.object({ metadata: header, nodes: relations, sources: relations.nullish() });

/** A relation as `dbt docs generate` found it in the warehouse. */
export interface Sighting {
  at: number;
  type?: string | undefined;
  comment?: string | undefined;
  owner?: string | undefined;
  columns: { name: string; type?: string | undefined; comment?: string | undefined }[];
}

/** Finds a node's relation. The file may be of another run than the manifest, in which the node had another name. */
export type Sightings = (id: string, relation: Relation) => Sighting | undefined;

export interface CatalogFile {
  at: number;
  sightings: Sightings;
}

export function sightingsAt(sightings: Sightings, at: number): Sightings {
  return (id, desired) => {
    const found = sightings(id, desired);
    return found && { ...found, at };
  };
}

export function readCatalogFile(json: unknown, what: string): CatalogFile {
  const { metadata, nodes, sources } = parseWith(schema, json, what);
  const byId = new Map(Object.entries({ ...sources, ...nodes }));
  const byName = new Map([...byId.values()].map((one) => [relationKey(one.metadata), one]));
  const sightings: Sightings = (id, desired) => {
    // Some adapters give a database in only one of the two files.
    const own = byId.get(id);
    const database = own?.metadata.database && desired.database ? own.metadata.database : desired.database;
    const fits = own && relationKey({ ...own.metadata, database }) === relationKey(desired);
    const found = fits ? own : byName.get(relationKey(desired));
    if (!found) return undefined;
    const { type, comment, owner } = found.metadata;
    return { at: metadata.generated_at, type, comment, owner, columns: found.columns };
  };
  return { at: metadata.generated_at, sightings };
}
