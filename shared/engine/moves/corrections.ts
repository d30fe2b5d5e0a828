// A change of evidence may be a mistake, or may correct one. So the curation that a table brings to an entity is
// recorded, and leaves with the table if it moves out again.

import { type ColumnKey, indexColumns, WHOLE } from '../../catalog/columns/column-index.ts';
import { type Edge, type EntityName, entityKey } from '../../catalog/entities.ts';
import { checkpoints, readCheckpoint } from '../../claims/checkpoint.ts';
import { type Dataset, isLocation } from '../../claims/dataset.ts';
import { gather } from '../../claims/gather.ts';
import { merge } from '../../claims/merge.ts';
import type { LedgerReader, Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import { columnAt } from '../../ownership/column-ref.ts';
import {
  edgeKey,
  endOf,
  type Kept,
  type KeptEdge,
  type LastApplied,
  type Present,
} from '../../ownership/last-applied.ts';
import { digestOf } from '../../ownership/ownership.ts';
import { partsOf, type Slot } from '../../ownership/slots.ts';
import { unique } from '../../util/collections.ts';
import { transferOf } from '../plan/carried.ts';
import { dueIn, othersCuration, perColumn, slotsOfKept } from '../plan/kept.ts';
import type { Move, Transfer } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import type { Correction, Hop } from '../write/departures.ts';
import { look } from '../write/finish.ts';
import { keptEdge } from '../write/kept-edges.ts';

const ARRIVALS_KEPT = 10;

/** What some datasets brought to an entity. */
interface Brought {
  datasets: Dataset[];
  kept: Kept[];
  properties: Record<string, unknown>;
  edges: KeptEdge[];
  /** The slots, properties and edges that the entity had of its own. */
  had: string[];
}

/** What is transferred out of an entity, and the entity's last applied state afterwards. */
export interface Parting {
  transfer: Transfer;
  /** Other people's edges to copy. */
  edges: Edge[];
  detach: Edge[];
  lastApplied: LastApplied;
}

/** What the datasets of this hop bring to their locked destination. */
export async function broughtBy(
  session: Session,
  lock: Lock,
  { to, datasets }: Hop,
  { luggage: transfer, edges, origin }: Move,
  isVacated: boolean,
): Promise<Brought | undefined> {
  if (!transfer) return undefined;
  const kept = [...perColumn(transfer, origin), ...(transfer.kept ?? [])];
  const carried = await Promise.all(
    edges.map((edge) => keptEdge(session.ledger, edge, { entity: to, layout: origin })),
  );
  const all = [...carried, ...(transfer.keptEdges ?? [])];
  if (kept.length + all.length + Object.keys(transfer.properties).length === 0) return undefined;
  const present = isVacated ? undefined : await look(session, lock, to);
  const drawn = present?.lastApplied.live
    ? await session.catalog.edgesOf(endOf(present.lastApplied), 'both')
    : present?.lastApplied.edgesWhenRetired?.all;
  const outdated = present?.lastApplied.leftBehind?.outdated ? present.lastApplied.leftBehind : undefined;
  const had = [
    ...Object.keys(
      present ? othersCuration({ doc: present.observed, lastApplied: present.lastApplied }).slots : {},
    ).filter((slot) => !outdated?.slots[slot]),
    ...Object.keys(present?.observed.extension ?? {}).filter((name) => !outdated?.properties[name]),
    ...(outdated ? [] : (drawn ?? [])).map(edgeKey),
  ];
  return { datasets, kept, properties: transfer.properties, edges: all, had };
}

/** The stored record of what was brought to each entity, with the pending changes of one batch of moves. */
export class BroughtNotes {
  private readonly notes: Map<string, Brought[]> = new Map();

  constructor(private readonly ledger: LedgerReader) {}

  /** Removes and returns what these datasets brought to the entity; without `datasets`, all that was brought. */
  async take(entity: EntityName, datasets?: Dataset[]): Promise<Brought[]> {
    const all = await this.of(entity);
    const taken = all.filter((one) => !datasets || one.datasets.some((dataset) => datasets.includes(dataset)));
    this.notes.set(
      keyOf(entity),
      all.filter((one) => !taken.includes(one)),
    );
    return taken;
  }

  async add(entity: EntityName, brought: Brought | undefined): Promise<void> {
    if (brought) this.notes.set(keyOf(entity), [...(await this.of(entity)), brought].slice(-ARRIVALS_KEPT));
  }

  writes(): Write[] {
    return [...this.notes].map(([key, state]) =>
      state.length > 0 ? checkpoints.put({ key, state }) : checkpoints.removeKey(key),
    );
  }

  private async of(entity: EntityName): Promise<Brought[]> {
    return this.notes.get(keyOf(entity)) ?? (await readCheckpoint<Brought[]>(this.ledger, keyOf(entity))) ?? [];
  }
}

/** Splits a shared entity's curation when one table leaves. Only what is clearly that table's alone is removed. */
export async function part(
  session: Session,
  { observed, lastApplied }: Present,
  { to, datasets, correction }: Pick<Hop, 'datasets'> & { to: EntityName; correction: Correction },
  brought: Brought[],
  edges: { all: Edge[]; others: Edge[] },
): Promise<Parting> {
  const whole = transferOf(session.config, { observed, lastApplied }, to.type);
  const { about, others, displaced } = correction;
  const stated = merge(await gather(session.ledger, others)).structure?.columns ?? [];
  const remaining = new Set(indexColumns(stated).map(({ key }) => key));
  const isShaped = lastApplied.identity !== undefined && datasets.some(isLocation) && about !== 'nothing';
  const isOwnColumn = (key: ColumnKey): boolean =>
    isShaped &&
    lastApplied.columns[key]?.source !== undefined &&
    lastApplied.columns[key].found === undefined &&
    !remaining.has(key);

  const had = new Set(brought.flatMap((one) => one.had));
  const kept = brought
    .flatMap((one) => one.kept)
    .filter(({ ref }) => !isOwnColumn(columnAt(ref, lastApplied) ?? WHOLE));
  const arrived = slotsOfKept(dueIn(kept, lastApplied)).slots;
  const leaves = ([slot, value]: [Slot, string]): boolean =>
    isOwnColumn(partsOf(slot).column) || (arrived[slot] === value && !had.has(slot));
  const isAbout = ([slot, value]: [Slot, string]): boolean =>
    about === 'all' || (about === 'edits' && lastApplied.foundCuration?.[slot] !== digestOf(value));
  const slots = Object.entries(whole.slots);
  const properties = Object.assign({}, ...brought.map((one) => one.properties));
  const broughtEdges = brought.flatMap((one) => one.edges);
  const drawn = new Set(broughtEdges.map(edgeKey).filter((key) => !had.has(key)));
  const redirect = (end: KeptEdge['from']): KeptEdge['from'] =>
    entityKey(end) === entityKey(lastApplied.entity) ? to : end;
  const isItsOwn = ({ ref, returned }: Kept): boolean =>
    isShaped && !returned && ref.identity === lastApplied.identity && ref.ids !== undefined;

  return {
    transfer: {
      ...whole,
      slots: Object.fromEntries(slots.filter((entry) => leaves(entry) || isAbout(entry))),
      removed: about === 'all' || about === 'edits' ? whole.removed : {},
      properties: about === 'all' ? whole.properties : properties,
      columns: about === 'all' ? whole.columns : undefined,
      kept: [...kept, ...(whole.kept ?? []).filter(isItsOwn)],
      keptEdges: broughtEdges.map((edge) => ({ ...edge, from: redirect(edge.from), to: redirect(edge.to) })),
    },
    edges: about === 'all' ? edges.others : [],
    detach: edges.all.filter((edge) => drawn.has(edgeKey(edge))),
    lastApplied: {
      ...lastApplied,
      withdrawn: 'corrected',
      reached: undefined,
      curatedFor: displaced
        ? unique([...(lastApplied.curatedFor ?? []), ...datasets.filter(isLocation)])
        : lastApplied.curatedFor,
      leftBehind: {
        slots: Object.fromEntries(slots.filter(leaves)),
        properties: Object.fromEntries(Object.entries(properties).filter(([name]) => !had.has(name))),
        outdated: true,
        shared: true,
      },
    },
  };
}

function keyOf(entity: EntityName): string {
  return `brought ${entityKey(entity)}`;
}
