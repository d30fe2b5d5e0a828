import { type Entity, type EntityName, entityKey } from '../../catalog/entities.ts';
import type { PropertyName } from '../../catalog/properties.ts';
import { checkpoints, readCheckpoint } from '../../claims/checkpoint.ts';
import type { Dataset } from '../../claims/dataset.ts';
import { type Config, propertyNameIn } from '../../config/schema.ts';
import type { LedgerReader, Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import { datesShown } from '../../ownership/dates.ts';
import { appliedEntities, type LastApplied, type LastAppliedEdge, type Present } from '../../ownership/last-applied.ts';
import { propertiesShown } from '../../ownership/observe.ts';
import { bindings } from '../../resolver/binding.ts';
import { tableCatalogs } from '../../sources/table-catalogs.ts';
import { plainLocation } from '../../storage/location.ts';
import { othersProperties } from '../plan/carried.ts';
import { othersCuration } from '../plan/kept.ts';
import { isOurVersion, versionsSince } from '../read/versions.ts';
import type { Session } from '../state/session.ts';
import { workItems } from '../state/work.ts';
import { ourEdgesAt } from './others-edges.ts';

export interface Correction {
  /** The entity stays, because it is or may be another table's too. */
  shared: boolean;
  /** How much of a shared entity's curation is also about the table that leaves. */
  about: 'all' | 'edits' | 'own columns' | 'nothing';
  /** The other datasets that the entity stands for, or will again. */
  others: Dataset[];
  /** The profiles that the leaving datasets sent to the entity describe another table. */
  mistaken: boolean;
  /** Another table displaced the leaving datasets, and what people wrote waits for their return. */
  displaced: boolean;
}

/** Datasets on their way from one entity to another. */
export interface Hop {
  from: EntityName;
  to: EntityName;
  datasets: Dataset[];
  origin: Present | undefined;
  /** The table may come back to where it was, so its old edges stay there too. */
  copy: boolean;
  /** What people wrote stays good for the name's next table, as when a job swaps a fresh one in every night. */
  lasting: boolean;
  /** The hop may have been made before, so `leftBehind` describes this very table and is not cleared. */
  isRepeated?: true;
  /** Set when only the evidence has changed, and the table itself is where it was. */
  correction?: Correction;
  /** The catalog already shows the move, so only ledger state is transferred. `isReplaced`: another table is there. */
  made?: { isReplaced: boolean };
}

// A catalog that is restored from before a move shows a table, and what people wrote on it, under its old name again.

const DEPARTURES_KEPT = 10;

/** An entity's last applied state at the time when a table left it. */
type Departed = { copy: boolean; lasting: boolean } & {
  dataset?: Dataset;
  written: LastApplied;
  edges: LastAppliedEdge[];
};

export async function departureWrite(
  ledger: LedgerReader,
  { datasets, copy, lasting, correction }: Hop,
  lastApplied: LastApplied,
): Promise<Write> {
  const key = keyOf(lastApplied.entity);
  const dataset = correction?.shared ? undefined : datasets[0];
  const departed: Departed = {
    dataset,
    copy,
    lasting,
    edges: await ourEdgesAt(ledger, lastApplied.entity),
    written: { ...lastApplied, edgesWhenRetired: undefined, former: undefined },
  };
  const earlier = (await readCheckpoint<Departed[]>(ledger, key)) ?? [];
  return checkpoints.put({ key, state: [...earlier, departed].slice(-DEPARTURES_KEPT) });
}

/** Has the moves from deleted entities made again, if this entity is missing or older than they are. */
export async function undoneMoveWrites(
  session: Session,
  lock: Lock,
  stored: LastApplied,
  observed: Entity | undefined,
): Promise<Write[]> {
  const shownAt = observed?.id === stored.id ? observed.updatedAt : 0;
  if (shownAt >= (stored.seen?.updatedAt ?? 0)) return [];
  const keys = (stored.arrivals ?? []).filter(({ after }) => shownAt <= after).map(({ from }) => entityKey(from));
  await lock.extend(keys);
  const origins = (await session.ledger.getAll(appliedEntities, keys)).filter(({ movedTo }) => movedTo);
  return origins.flatMap((origin) => [
    appliedEntities.put({ ...origin, isMoveUndone: true }),
    workItems.put({
      id: `undone ${entityKey(origin.entity)}`,
      subject: `redo ${origin.entity.fqn}`,
      datasets: [],
      entities: [origin.entity],
    }),
  ]);
}

/** The last applied state that fits the observed entity: an earlier one, if the catalog went back to before a move. */
export async function lastAppliedAsOf(session: Session, stored: LastApplied, observed: Entity): Promise<LastApplied> {
  const shown = observed.locationPath && plainLocation(observed.locationPath);
  const isOlder = observed.updatedAt < (stored.seen?.updatedAt ?? 0);
  // An edit since the restore makes `updatedAt` recent, so the location has to tell.
  const isElsewhere =
    shown && stored.location && shown !== stored.location && observed.sourceHash === stored.sourceHash;
  if (stored.isMoveUndone && !isOlder && observed.deleted) {
    const { dataset, copy = false, lasting = false, edges = [] } = (await lastDeparture(session, stored)) ?? {};
    return { ...stored, redo: dataset === undefined ? undefined : { dataset, copy, lasting, edges } };
  }
  if (stored.redo || !(isOlder || (isElsewhere && observed.updatedAt !== stored.seen?.updatedAt))) return stored;
  const all = await departuresOf(session, stored.entity);
  const since = all.filter(({ written: lastApplied }) => observed.updatedAt <= (lastApplied.seen?.updatedAt ?? 0));
  const departed = isOlder
    ? (since.find(({ dataset }) => dataset !== undefined) ?? since[0])
    : all.findLast(({ written: lastApplied }) => lastApplied.location === shown);
  if (observed.deleted && observed.updatedAt <= ((departed?.written ?? stored).enteredAt ?? 0)) {
    // The backup is from when the entity was vacant, with only what its last table had left behind.
    const last = all.findLast((one) => !since.includes(one))?.written;
    return last?.id === observed.id ? { ...last, former: stored.former, retired: true, kept: undefined } : stored;
  }
  if (departed?.written.id !== observed.id || (observed.deleted && !isOlder)) return stored;
  if (!isOlder && (await isLedgerBehind(session, stored, observed))) return stored;
  const { dataset, written: lastApplied, ...rest } = departed;
  return {
    ...lastApplied,
    former: stored.former,
    retiredFor: undefined,
    ...(observed.deleted && { retired: true }),
    redo: dataset === undefined ? undefined : { dataset, ...rest },
  };
}

/**
 * Whether we wrote to the entity after the ledger last saw it. If so, the ledger was restored rather than the catalog,
 * and the entity shows an earlier table because that table has come back.
 */
async function isLedgerBehind(session: Session, { seen }: LastApplied, observed: Entity): Promise<boolean> {
  for await (const version of versionsSince(session, 'table', observed, seen?.updatedAt ?? 0))
    if (await isOurVersion(session, version)) return true;
  return false;
}

/** The last time that this table left this entity. Other tables may have left it since. */
export async function lastDeparture(
  session: Session,
  { entity, identity }: Pick<LastApplied, 'entity' | 'identity'>,
): Promise<Departed | undefined> {
  return (await departuresOf(session, entity)).findLast(({ written }) => written.identity === identity);
}

async function departuresOf({ ledger }: Session, entity: EntityName): Promise<Departed[]> {
  return (await readCheckpoint<Departed[]>(ledger, keyOf(entity))) ?? [];
}

function keyOf(entity: EntityName): string {
  return `departures ${entityKey(entity)}`;
}

/** The last applied state, adjusted for writes that the entity shows and a ledger from a backup does not know. */
export async function withUnknownWrites(
  session: Session,
  stored: LastApplied,
  { observed, lastApplied }: Present,
): Promise<LastApplied> {
  const { seen } = stored;
  if (!seen || observed.extensionHidden) return lastApplied;
  const isStrange = seen.properties !== propertiesShown(stored, observed);
  const account = isStrange ? { ...lastApplied, unknownUntil: observed.updatedAt } : lastApplied;
  const { leftBehind } = lastApplied;
  if (!leftBehind || stored.live || lastApplied.redo || observed.updatedAt <= seen.updatedAt) return account;
  // A table has moved in since. If it has left again, what it left behind is no late edit.
  if (observed.deleted) {
    const { slots, removed } = othersCuration({ doc: observed, lastApplied });
    const properties = othersProperties(session.config, observed, lastApplied);
    return { ...account, leftBehind: { ...leftBehind, slots, properties, removed: Object.keys(removed) } };
  }
  // Our properties are as they were if the same table is back, and has had no commit.
  const isEntered = isStrange || (await isLedgerBehind(session, stored, observed));
  return isEntered ? { ...account, leftBehind: undefined, movedTo: undefined } : account;
}

/** The location of another table than the ledger knows, if we put that table here before the ledger was restored. */
export async function unknownLocationOf(
  session: Session,
  stored: LastApplied,
  { observed, lastApplied }: Present,
): Promise<string | undefined> {
  const shown = observed.locationPath && plainLocation(observed.locationPath);
  if (!shown || [undefined, shown].includes(lastApplied.location) || lastApplied.redo) return undefined;
  return shown === stored.unknownLocation || (await isLedgerBehind(session, stored, observed)) ? shown : undefined;
}

/** A deleted entity with our properties but no last applied state may have been left by a table that moved. */
export async function withUnknownPast(
  { config, ledger }: Session,
  { observed, lastApplied }: Present,
): Promise<LastApplied> {
  if (!observed.deleted || observed.sourceHash || !showsOurProperties(config, observed)) return lastApplied;
  const { slots } = othersCuration({ doc: observed, lastApplied });
  const location = observed.locationPath && plainLocation(observed.locationPath);
  // A dropped table's successor inherits what is here. That of a table which is now elsewhere does not.
  const home = location && (await ledger.get(bindings, location))?.entity;
  const outdated = !!home && entityKey(home) !== entityKey(lastApplied.entity);
  return {
    ...lastApplied,
    created: true,
    ownsStructure: true,
    location,
    leftBehind: { slots, properties: {}, outdated },
    dates: datesShown(lastApplied, observed, false),
  };
}

/** Whether we have written a table from storage to this entity, whatever the ledger knows. */
export function showsOurProperties(config: Config, { extension }: Entity): boolean {
  const markers: PropertyName[] = ['deltaVersion', ...Object.values(tableCatalogs).map(({ marker }) => marker)];
  return markers.some((marker) => extension?.[propertyNameIn(config, marker) ?? ''] !== undefined);
}
