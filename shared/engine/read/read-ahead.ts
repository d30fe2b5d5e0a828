// What the engine is going to read and lock, so that a unit of work can fetch it in one round trip. A row that is missing
// from these lists costs a further trip, and nothing else.

import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { checkpoints } from '../../claims/checkpoint.ts';
import type { Claim } from '../../claims/claim.ts';
import { ANY_TABLE, type Dataset, entityDataset } from '../../claims/dataset.ts';
import { problems } from '../../claims/problems.ts';
import { type CatalogRecord, records, seriesOf } from '../../claims/record.ts';
import { claims, type Mention, mentioning } from '../../claims/store.ts';
import { leasesOn } from '../../ledger/collection.ts';
import type { Read } from '../../ledger/store.ts';
import type { UnitOfWork } from '../../ledger/unit-of-work.ts';
import { appliedEdges, appliedEntities, type LastApplied } from '../../ownership/last-applied.ts';
import { type Binding, bindings } from '../../resolver/binding.ts';
import { unique, uniqueBy } from '../../util/collections.ts';
import { holds } from '../brake/holds.ts';
import { plans } from '../plan/plan.ts';
import { contractsKey, shownKey } from '../state/contracts.ts';
import { moves } from '../state/move.ts';
import { receipts } from '../state/receipts.ts';
import type { Session } from '../state/session.ts';
import { type Focus, type Work, workItems } from '../state/work.ts';
import { hasWitnesses } from './witnesses.ts';

/** Larger work reads as it goes, since each lock that it takes would discard what was read ahead. */
const MOST_DATASETS = 100;
const MOST_RESERVED = 8;
/** From a dataset to its entity, to that entity's other datasets, to their claims. */
const MOST_TRIPS = 3;

/** What `apply` reads under a subject's lock, if the subject is also the scope of its claim. */
export function subjectReads(subject: string): Read[] {
  return [workItems.inGroups([subject]), claims.withKeys([subject]), problems.inGroups([subject])];
}

/** The rows that lead from datasets to the keys of the others. */
export function indexReads(datasets: Dataset[]): Read[] {
  return [bindings.withKeys(datasets), mentioning('subject', [...datasets, ANY_TABLE])];
}

/** Before claims are stored. */
export function expectClaims(session: Session, incoming: Claim[]): void {
  const { unit } = session.ledger;
  const datasets = unique(incoming.flatMap(({ facts }) => facts.map(({ dataset }) => dataset)));
  if (!unit || datasets.length === 0 || datasets.length > MOST_DATASETS) return;
  const bound = unit.known<Binding>(bindings.withKeys(datasets));
  unit.expect([
    claims.withKeys(incoming.map(({ scope }) => scope)),
    bindings.withKeys(datasets),
    ...indexReads(datasets.filter((dataset) => !hasWitnesses(session, dataset))),
    // A pipeline's id is in the keys of its runs' receipts.
    appliedEntities.withKeys(bound.flatMap(({ entity }) => (entity.type === 'pipeline' ? [entityKey(entity)] : []))),
  ]);
}

/** What is about to be stored, and so cannot be known from the ledger. */
interface Coming {
  scopes?: string[];
  records?: CatalogRecord[];
  bindings?: Binding[];
}

type Job = Pick<Work, 'datasets' | 'entities'>;

export interface Ahead {
  reads: Read[];
  locks: string[];
}

/** All that settling the work will read and lock, as far as the rows at hand tell. */
export function aheadOf(session: Session, work: Job, focus: Focus | undefined, coming: Coming = {}): Ahead {
  const { unit } = session.ledger;
  if (!unit || work.datasets.length + work.entities.length > MOST_DATASETS) return { reads: [], locks: [] };
  const reach = reachOf(unit, work, focus, coming);
  const reads = [
    ...claimReads(unit, reach, focus, coming),
    ...entityReads(reach),
    ...recordReads(unit, reach, coming),
    ...problemReads(reach),
  ];
  return { reads, locks: reach.locks.length > MOST_RESERVED ? [] : reach.locks };
}

/** The entities that work touches, and all their datasets. `keys` and `locks` are the keys of `entities` and `locked`. */
interface Reach {
  bound: Binding[];
  datasets: Dataset[];
  entities: EntityName[];
  locked: EntityName[];
  keys: string[];
  locks: string[];
}

function reachOf(unit: UnitOfWork, work: Job, focus: Focus | undefined, coming: Coming): Reach {
  const bound = [...unit.known<Binding>(bindings.withKeys(work.datasets)), ...(coming.bindings ?? [])];
  const isLocked = ({ dataset, entity }: Binding): boolean =>
    !focus || entity.type === 'pipeline' || focus.entities.has(dataset) || focus.edges.has(dataset);
  const entitiesOf = (some: Binding[]): EntityName[] =>
    uniqueBy([...some.map(({ entity }) => entity), ...work.entities], entityKey);
  const [entities, locked] = [entitiesOf(bound), entitiesOf(bound.filter(isLocked))];
  const [keys, locks] = [entities.map(entityKey), locked.map(entityKey)];
  const siblings = unit.known<Binding>(bindings.inGroups(keys));
  const datasets = unique([...work.datasets, ...siblings.map(({ dataset }) => dataset)]);
  return { bound: [...bound, ...siblings], datasets, entities, locked, keys, locks };
}

function claimReads(unit: UnitOfWork, { datasets, entities }: Reach, focus: Focus | undefined, coming: Coming): Read[] {
  const witnesses = focus?.witnesses ?? new Map<Dataset, string[]>();
  const subjects = mentioning('subject', [
    ...datasets.filter((dataset) => !witnesses.has(dataset)),
    ...entities.map(entityDataset),
    ANY_TABLE,
  ]);
  const scopes = [
    ...unit.known<Mention>(subjects).map(({ scope }) => scope),
    ...[...witnesses.values()].flat(),
    ...(coming.scopes ?? []),
  ];
  return [
    subjects,
    claims.withKeys(scopes),
    mentioning('name', datasets),
    mentioning('renamed', datasets),
    mentioning('gone', focus?.identities ?? []),
  ];
}

function entityReads({ datasets, locked, keys, locks }: Reach): Read[] {
  const tables = locked.flatMap(({ type, fqn }) => (type === 'table' ? [fqn] : []));
  return [
    bindings.withKeys(datasets),
    bindings.inGroups(keys),
    appliedEntities.withKeys(keys),
    plans.withKeys(keys),
    moves.inGroups(keys),
    holds.inGroups(keys),
    leasesOn(keys.filter((key) => !locks.includes(key))),
    appliedEdges.inGroups(locks),
    checkpoints.withKeys(tables.flatMap((fqn) => [contractsKey(fqn), shownKey(fqn)])),
  ];
}

function recordReads(unit: UnitOfWork, { bound, locked, locks }: Reach, coming: Coming): Read[] {
  const ofLocked = bound.filter(({ entity }) => locks.includes(entityKey(entity)));
  const measured = records.inGroups([...ofLocked.map(({ dataset }) => dataset), ...locked.map(entityDataset)]);
  const series = [...unit.known<CatalogRecord>(measured), ...(coming.records ?? [])];
  const receiptKeys = unit
    .known<LastApplied>(appliedEntities.withKeys(series.length > 0 ? locks : []))
    .flatMap(({ id, entity }) =>
      series
        .filter(({ kind }) => (kind === 'run') === (entity.type === 'pipeline'))
        .map((record) => `${id} ${seriesOf(record)}`),
    );
  return [measured, receipts.withKeys(receiptKeys)];
}

function problemReads({ datasets, locks }: Reach): Read[] {
  const subjects = [
    ...datasets.map((dataset) => `dataset ${dataset}`),
    ...locks.flatMap((key) => [key, `edges ${key}`, `records ${key}`]),
  ];
  return [problems.inGroups(subjects)];
}

/** Fetches what the rows that have come so far lead to. */
export async function readAhead(session: Session, work: Job, focus: Focus | undefined): Promise<void> {
  const { unit } = session.ledger;
  for (let trip = 0; unit && trip < MOST_TRIPS; trip++) {
    const { reads } = aheadOf(session, work, focus);
    unit.expect(reads);
    // Receipts are needed last, so they can wait for some other trip.
    if (!(await unit.load(reads.filter(({ collection }) => collection !== receipts.name)))) return;
  }
}
