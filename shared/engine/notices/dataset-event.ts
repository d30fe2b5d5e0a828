import { OWN_PRODUCER } from '../../../events/notices.ts';
import { url } from '../../catalog/api.ts';
import { type ColumnMoves, indexColumns } from '../../catalog/columns/column-index.ts';
import { type Column, type Entity, entityKey } from '../../catalog/entities.ts';
import { joinFqn, splitFqn } from '../../catalog/fqn.ts';
import { type Config, propertyNameIn } from '../../config/schema.ts';
import { typeText } from '../../impact/column-changes.ts';
import { appliedEntities, type Present } from '../../ownership/last-applied.ts';
import { isOurs, type Marks } from '../../ownership/ownership.ts';
import { partsOf, readSlots } from '../../ownership/slots.ts';
import { plainLocation, splitLocation } from '../../storage/location.ts';
import { sameJson } from '../../util/collections.ts';
import { Unavailable } from '../../util/errors.ts';
import type { Plan } from '../plan/plan.ts';
import { remember, type Session } from '../state/session.ts';

const SPEC = 'https://openlineage.io/spec';
const CORE = `${SPEC}/2-0-2/OpenLineage.json`;

/** The name and version of each facet's schema. */
const FACETS = {
  lifecycleStateChange: ['LifecycleStateChange', '1-0-1'],
  schema: ['Schema', '1-2-0'],
  version: ['DatasetVersion', '1-0-1'],
  ownership: ['Ownership', '1-0-1'],
  tags: ['Tags', '1-0-0'],
  symlinks: ['Symlinks', '1-0-1'],
} as const;

const STATES = { create: 'CREATE', restore: 'CREATE', update: 'ALTER', delete: 'DROP' } as const;

interface Identifier {
  namespace: string;
  name: string;
}

/** What a dataset event tells of a table. */
interface Facts {
  fields: object[];
  version?: string;
  owners: { id: string; type: string }[];
  tags: object[];
}

/** The OpenLineage event for a write, with all of the table's facts. Undefined if none of them changes. */
export async function datasetEvent(
  session: Session,
  write: TableWrite,
  { id, time }: { id: string; time: string },
): Promise<object | undefined> {
  const { plan, before, doc } = write;
  const facts = factsOf(session, doc, plan.written.marks);
  const old = plan.action === 'update' && before && factsOf(session, before.observed, before.lastApplied.marks);
  if (sameJson(old, facts)) return undefined;
  const { fqn, location, previousIdentifier } = await namesOf(session, write);
  const lifecycleStateChange = previousIdentifier ? 'RENAME' : STATES[plan.action];
  const isSameShape = old && sameJson(old.fields, facts.fields);
  const owners = await Promise.all(facts.owners.map((owner) => ownerName(session, owner)));
  const facets = {
    ...(!isSameShape && facet('lifecycleStateChange', { lifecycleStateChange, previousIdentifier })),
    ...facet('schema', { fields: facts.fields }),
    ...(facts.version !== undefined && facet('version', { datasetVersion: facts.version })),
    // An empty list takes back what we said before. With nothing to say, others' owners and tags are left alone.
    ...((owners.length > 0 || (old && old.owners.length > 0)) &&
      facet('ownership', { owners: owners.map((name) => ({ name })) })),
    ...((facts.tags.length > 0 || (old && old.tags.length > 0)) && facet('tags', { tags: facts.tags })),
    ...(location && facet('symlinks', { identifiers: [{ ...identifierOf(fqn), type: 'TABLE' }] })),
    lakeline_notice: { _producer: OWN_PRODUCER, _schemaURL: `${CORE}#/$defs/DatasetFacet`, id, fqn },
  };
  const dataset = { ...identifierOf(fqn, location), facets };
  return { eventTime: time, producer: OWN_PRODUCER, schemaURL: `${CORE}#/$defs/DatasetEvent`, dataset };
}

function facet(key: keyof typeof FACETS, members: object): object {
  const [name, version] = FACETS[key];
  const _schemaURL = `${SPEC}/facets/${version}/${name}DatasetFacet.json#/$defs/${name}DatasetFacet`;
  return { [key]: { _producer: OWN_PRODUCER, _schemaURL, ...members } };
}

function factsOf({ config }: Session, doc: Partial<Entity>, marks: Marks): Facts {
  const slots = readSlots('table', doc);
  const paths = new Map(indexColumns(doc.columns ?? []).map(({ key, suffix }) => [key, suffix.slice(1)]));
  const ours = (field: string): string[] =>
    Object.keys(slots)
      .filter((slot) => partsOf(slot).field === field && isOurs({ slots, marks }, slot))
      .sort();
  return {
    fields: fieldsOf(doc.columns ?? []),
    version: versionOf(config, doc),
    owners: ours('owners').map((slot) => ({ id: partsOf(slot).member, type: slots[slot] as string })),
    tags: ours('tags').map((slot) => {
      const { column, member } = partsOf(slot);
      const [key, ...rest] = splitFqn(member);
      return { key, value: joinFqn(rest), source: 'LAKELINE', field: paths.get(column) };
    }),
  };
}

function fieldsOf(columns: Column[]): object[] {
  return columns.map((column) => ({
    name: column.name,
    type: typeText(column),
    ...(column.children?.length && { fields: fieldsOf(column.children) }),
  }));
}

/** An entity that is deleted because its table moved is no drop: the table lives on under another name. */
async function namesOf(
  { ledger }: Session,
  { plan: { action, written: lastApplied }, doc }: TableWrite,
): Promise<{ fqn: string; location?: string; previousIdentifier?: Identifier }> {
  const here = { fqn: lastApplied.entity.fqn, location: doc.locationPath && plainLocation(doc.locationPath) };
  if (action !== 'delete' || !lastApplied.movedTo) return here;
  const location = (await ledger.get(appliedEntities, entityKey(lastApplied.movedTo)))?.location ?? here.location;
  const previousIdentifier = identifierOf(here.fqn, location === here.location ? undefined : here.location);
  return { fqn: lastApplied.movedTo.fqn, location, previousIdentifier };
}

/** Engines name a table by its location, so we do too: that joins our events to the engines' own. */
function identifierOf(fqn: string, location?: string): Identifier {
  if (location && /^[a-z][\w+.-]*:\/\//.test(location)) {
    const { scheme, authority, path } = splitLocation(location);
    return authority
      ? { namespace: `${scheme}://${authority}`, name: path || '/' }
      : { namespace: scheme, name: `/${path}` };
  }
  const [service, ...rest] = splitFqn(fqn);
  return { namespace: `catalog://${service}`, name: joinFqn(rest) };
}

/** Falls back to the id, since an owner that cannot be read must not stop the write. */
async function ownerName(session: Session, { id, type }: Facts['owners'][number]): Promise<string> {
  const owner = await remember(session, `owner ${id}`, () =>
    session.catalog.get<Entity>(url`/${type}s/${id}?include=all`),
  ).catch((error: unknown) => {
    if (error instanceof Unavailable) throw error;
    return undefined;
  });
  return `${type}:${owner?.name ?? id}`;
}

/** A write that is about to be sent. */
export interface TableWrite {
  plan: Plan;
  /** Absent for a create. */
  before?: Present;
  /** The table afterwards. */
  doc: Partial<Entity>;
  moves?: ColumnMoves;
}

/** The Delta version or the Iceberg snapshot. */
export function versionOf(config: Config, { extension }: Partial<Entity>): string | undefined {
  return (['deltaVersion', 'icebergSnapshotId'] as const)
    .map((property) => extension?.[propertyNameIn(config, property) ?? '']?.toString())
    .find((version) => version !== undefined);
}
