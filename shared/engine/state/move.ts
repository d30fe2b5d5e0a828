import { type Column, type Edge, type EntityName, entityKey } from '../../catalog/entities.ts';
import { Collection } from '../../ledger/collection.ts';
import type { Dates, End, Kept, KeptEdge, LastApplied, OthersEdge } from '../../ownership/last-applied.ts';
import type { Mapping } from '../../ownership/mappings.ts';
import type { Marks } from '../../ownership/ownership.ts';
import type { Slots } from '../../ownership/slots.ts';
import type { Binding } from '../../resolver/binding.ts';

/** What other people wrote on an entity, to be applied where it moves. What we wrote follows from the claims. */
export interface Transfer {
  slots: Slots;
  removed: Marks;
  dates?: Dates;
  properties: Record<string, unknown>;
  /** To create the destination from, where a connector knew the table better than runs do. */
  columns?: Column[];
  origin: Origin;
  /** Set if the entity that it comes from was deleted already. */
  fromDeleted?: EntityName;
  /** The destination's curation is about another table, now dropped, so this transfer overrides it. */
  outranks?: boolean;
  /** Only the evidence has changed, which may be a mistake, so it overwrites nothing. */
  tentative?: true;
  /** Edits made during the move. They follow the main transfer, and replace the values that it brought. */
  isLate?: true;
  /** Values that somebody removed during the move. They go from the destination, unless changed there since. */
  retracted?: Slots;
  kept?: Kept[];
  keptEdges?: KeptEdge[];
}

export type Origin = Pick<LastApplied, 'identity' | 'columns' | 'history' | 'columnIds'>;

/** An edge that people or other tools drew, with the ends that it should have after the move. */
export interface CarriedEdge extends Pick<OthersEdge, 'details' | 'columns'> {
  from: End;
  to: End;
  mappings: Mapping[];
}

/** An entity on its way to another name. It is stored with the new bindings, before anything is sent. */
export interface Move {
  from: EntityName;
  to: EntityName;
  /** Counts the later moves from the same entity, if the table came back and left again while this one waited. */
  followedBy?: number;
  /** Cleared once it is applied to the destination. The field's name is a stored format. */
  luggage?: Transfer;
  origin: Origin;
  edges: CarriedEdge[];
  /** What people had removed of our edges. */
  removals?: (Pick<CarriedEdge, 'from' | 'to'> & { marks: Marks })[];
  /** The old edges of every entity that moves together with this one. Cleared once they are deleted. */
  detach: Pick<Edge, 'from' | 'to'>[];
  /** The key of the move that has `detach`. With swapped names, all old edges must go before any new one is drawn. */
  leader: string;
}

/** A dataset that leaves one entity for another. */
export interface Departure {
  from: Binding;
  to: Binding;
  /** The table itself was renamed, so it leaves the old entity whichever table has that name now. */
  renamed: boolean;
}

export function moveKey({ from, to, followedBy }: Pick<Move, 'from' | 'to' | 'followedBy'>): string {
  return `${entityKey(from)}\n${entityKey(to)}${followedBy ? `\n${followedBy}` : ''}`;
}

export const moves: Collection<Move> = new Collection<Move>('moves', moveKey, (move) => entityKey(move.to));
