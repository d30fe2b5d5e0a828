import type { Entity, EntityName } from '../catalog/entities.ts';
import { entityKey } from '../catalog/entities.ts';
import { checkpoints, readCheckpoint } from '../claims/checkpoint.ts';
import type { Dataset } from '../claims/dataset.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import type { Write } from '../ledger/store.ts';
import { plainLocation } from '../resolver/plain-location.ts';
import type { Hop } from './hops.ts';
import { ourEdgesAt } from './others-edges.ts';
import type { Written } from './written.ts';
import type { WrittenEdge } from './written-edge.ts';

// A catalog that is restored from before a move shows a table, and what people wrote on it, under its old name again.

const DEPARTURES_KEPT = 10;

/** Our account of an entity as it was when a table left it. */
type Departed = Pick<Hop, 'copy' | 'lasting'> & { dataset?: Dataset; written: Written; edges: WrittenEdge[] };

export async function departureWrite(
  ledger: LedgerReader,
  { datasets, copy, lasting, correction }: Hop,
  written: Written,
): Promise<Write> {
  const key = keyOf(written.entity);
  const dataset = correction?.shared ? undefined : datasets[0];
  const departed: Departed = {
    dataset,
    copy,
    lasting,
    edges: await ourEdgesAt(ledger, written.entity),
    written: { ...written, edgesWhenRetired: undefined, former: undefined },
  };
  const earlier = (await readCheckpoint<Departed[]>(ledger, key)) ?? [];
  return checkpoints.put({ key, state: [...earlier, departed].slice(-DEPARTURES_KEPT) });
}

/** The account that fits the entity as the catalog shows it: an earlier one, if it has gone back to before a move. */
export async function accountAsOf(ledger: LedgerReader, stored: Written, held: Entity): Promise<Written> {
  const shown = held.locationPath && plainLocation(held.locationPath);
  const isOlder = held.updatedAt < (stored.seen?.updatedAt ?? 0);
  // An edit since the restore hides the time.
  const isElsewhere = shown && stored.location && shown !== stored.location && held.sourceHash === stored.sourceHash;
  if (held.deleted || stored.redo || !(isOlder || (isElsewhere && held.updatedAt !== stored.seen?.updatedAt)))
    return stored;
  const all = (await readCheckpoint<Departed[]>(ledger, keyOf(stored.entity))) ?? [];
  const departed = isOlder
    ? all.find(({ written }) => held.updatedAt <= (written.seen?.updatedAt ?? 0))
    : all.findLast(({ written }) => written.location === shown);
  if (departed?.written.id !== held.id) return stored;
  const { dataset, written, ...rest } = departed;
  return {
    ...written,
    former: stored.former,
    retiredFor: undefined,
    redo: dataset === undefined ? undefined : { dataset, ...rest },
  };
}

function keyOf(entity: EntityName): string {
  return `departures ${entityKey(entity)}`;
}
