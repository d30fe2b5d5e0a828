import { type EntityName, entityKey } from '../catalog/entities.ts';
import { checkpoints, readCheckpoint } from '../claims/checkpoint.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import type { Write } from '../ledger/store.ts';
import { digest, pickBy } from '../util/collections.ts';
import { mapInTurns } from '../util/event-loop.ts';
import type { LastApplied, LastAppliedEdge, PastValues } from './last-applied.ts';
import type { Mark, Marks } from './ownership.ts';
import type { Slot } from './slots.ts';

const MOST_KEPT = 200;

/** For a value on an edge, `origin` is the key of the edge's upstream entity. */
export function fingerprint(slot: Slot, valueDigest: string, origin = ''): string {
  return digest([origin, slot, valueDigest]).slice(0, 11);
}

/** Adds the marks that were ours before, and are not after. */
export function withPastValues(former: PastValues | undefined, before: Marks, after: Marks): PastValues | undefined {
  const lapsed = lapsedIn(before, after).map(([slot, mark]) => fingerprint(slot, mark.digest));
  return lapsed.length > 0 ? joined(former, lapsed) : former;
}

/** As `withPastValues`, for edges about to be written. Stored per target entity, since a retracted edge has no row. */
export async function pastEdgeWrites(ledger: LedgerReader, intentions: LastAppliedEdge[]): Promise<Write[]> {
  const lapsed: PastValues = [];
  for (const { marks, intended = marks, from } of intentions) {
    await mapInTurns(lapsedIn(marks, intended), ([slot, mark]) =>
      lapsed.push(fingerprint(slot, mark.digest, entityKey(from))),
    );
  }
  const target = intentions[0]?.to;
  if (!target || lapsed.length === 0) return [];
  return [checkpoints.put({ key: keyOf(target), state: joined(await pastEdges(ledger, target), lapsed) })];
}

export function pastEdges(ledger: LedgerReader, target: EntityName): Promise<PastValues | undefined> {
  return readCheckpoint<PastValues>(ledger, keyOf(target));
}

/** Saves the past values of a hard-deleted entity, whose last applied state is about to be removed. */
export function pastEntityWrite({ entity, former, marks }: LastApplied): Write {
  return checkpoints.put({ key: keyOf(entity, 'entity'), state: withPastValues(former, marks, {}) ?? [] });
}

/** The past values of the entity, and of the last hard-deleted entity of the same name. */
export async function pastValues(ledger: LedgerReader, { entity, former = [] }: LastApplied): Promise<PastValues> {
  return [...((await readCheckpoint<PastValues>(ledger, keyOf(entity, 'entity'))) ?? []), ...former];
}

function lapsedIn(before: Marks, after: Marks): [Slot, Mark][] {
  if (before === after) return [];
  return Object.entries(pickBy(before, (slot, mark) => mark.ours && after[slot]?.digest !== mark.digest));
}

function joined(former: PastValues = [], lapsed: PastValues): PastValues {
  const fresh = new Set(lapsed);
  // The limit applies only to older values: one write may replace the text of every column.
  return [...former.filter((one) => !fresh.has(one)).slice(-MOST_KEPT), ...fresh];
}

function keyOf(target: EntityName, of: 'edges' | 'entity' = 'edges'): string {
  return `former ${of} ${entityKey(target)}`;
}
