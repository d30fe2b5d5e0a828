import { LRUCache } from 'lru-cache';
import type { LakeEvent } from '../../../events/envelope.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { EntityName } from '../../catalog/entities.ts';
import type { SeenTables } from '../../catalog/seen-tables.ts';
import type { Rename } from '../../claims/gather.ts';
import type { Config } from '../../config/schema.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import type { Metastore } from '../../metastore/metastore.ts';
import type { Difference } from './describe.ts';

/** Something that a write takes out of the live catalog. */
export interface Removal {
  /** An entity type, `column` or `edge`. */
  type: string;
  name: string;
  /** A person or another tool has written on it. */
  curated: boolean;
}

/** One write to the catalog, as a dry run prints it and a real run reports it. */
export interface Change {
  action: 'create' | 'update' | 'delete' | 'restore' | 'record';
  /** An entity type, `edge`, `property`, `profile`, `run` or `testResult`. */
  type: string;
  name: string;
  details: string[];
  /** Both sides of each value, for an entity or an edge. */
  diff?: Difference[];
  removes?: Removal[];
}

/** Look-ups that rarely change: services, schemas, tags, property definitions. Never an entity that we patch. */
export type Memory = LRUCache<string, Promise<unknown>>;

export function newMemory(): Memory {
  return new LRUCache({ max: 10_000, ttl: 5 * 60_000 });
}

/** What the engine works with. */
export interface Session {
  ledger: Ledger;
  catalog: Catalog;
  config: Config;
  metastore?: Metastore;
  memory: Memory;
  /** The tables that the function's run has listed, kept up to date as they are settled. */
  seen?: SeenTables;
  report(change: Change): void;
  /** Counts a dataset that is left out. */
  exclude?(subject: string, reason: string): void;
  /** Notes that an entity's columns, tags or edges have changed. Absent while nothing is derived from them. */
  changed?(entity: EntityName): void;
  /** Whether a write waits for this rename, which is not applied yet. The work then resolves its name again. */
  defersTo?(rename: Rename): boolean;
  /** Whoever asked for the work has confirmed its plan, as for `lakeline forget`. */
  isConfirmed?: boolean;
  /** The holds that a person lets go ahead in this session alone: each one's `since`, by its id. */
  approvals?: ReadonlyMap<string, string>;
  /** Tells that the outbox has a new announcement. */
  announced?(): void;
  /** Notes entities that have a new commit, or have come, moved or gone. */
  committed?(entities: EntityName[]): void;
  /** The events of the functions that ask to hear of these tables' commits. */
  eventsOnCommit?(tables: string[], ledger: Ledger): Promise<LakeEvent[]>;
  /** Tells that the outbox has these events. */
  relay?(events: LakeEvent[]): void;
}

const underWay = new WeakSet<Promise<unknown>>();

/** Concurrent callers share one load. Neither a failure nor an absence is remembered. */
export function remember<Value>(session: Session, key: string, load: () => Promise<Value>): Promise<Value> {
  const [known, { unit }] = [session.memory.get(key) as Promise<Value> | undefined, session.ledger];
  // Another's load may need a lock that this unit is done with, and has not released yet.
  if (known) return unit && underWay.has(known) ? unit.settle().then(() => known) : known;
  const loading = load();
  session.memory.set(key, loading);
  underWay.add(loading);
  const end = (value?: Value): void => {
    underWay.delete(loading);
    if (value === undefined) session.memory.delete(key);
  };
  loading.then(end, () => end());
  return loading;
}

export function catalogVersion(session: Session): Promise<string> {
  return remember(session, 'version', () => session.catalog.version());
}

/** The user or bot that we write as. */
export function ownAccount(session: Session): Promise<string> {
  const ask = async (): Promise<string> =>
    (await session.catalog.get<{ name: string }>('/users/loggedInUser'))?.name ?? '';
  return remember(session, 'own account', ask);
}
