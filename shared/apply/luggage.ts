import { type Column, columnsOf, type Entity, type EntityType, withColumns } from '../catalog/entities.ts';
import { sameJson } from '../collections.ts';
import type { ColumnMoves } from '../columns/column-index.ts';
import { foreignSlots, type Marks, removals } from './ownership.ts';
import type { Draft } from './plan-structure.ts';
import { moveSlots, readSlots, type Slots, writeSlots } from './slots.ts';
import { type Written, withEvent } from './written.ts';

export type Origin = Pick<Written, 'identity' | 'columns' | 'history'>;

/** What other people put on an entity, packed for its move. What we wrote follows from the claims. */
export interface Luggage {
  slots: Slots;
  removed: Marks;
  properties: Record<string, unknown>;
  /** To create the destination from, where a connector knew the table better than runs do. */
  columns?: Column[];
  origin: Origin;
  /** What the destination holds was written about another table, now dropped, and so counts for less. */
  outranks?: boolean;
}

export function pack(held: Entity, written: Written, destination: EntityType): Luggage {
  const { type } = written.entity;
  const owned = { slots: readSlots(type, held), marks: written.marks };
  const properties = Object.entries(held.extension ?? {}).filter(([name]) => !written.properties.includes(name));
  const bare = writeSlots(type, withColumns(type, {}, columnsOf(type, held)), {});
  return {
    slots: foreignSlots(owned),
    removed: removals(owned),
    // Custom properties are defined for each entity type.
    properties: type === destination ? Object.fromEntries(properties) : {},
    ...(!written.ownsStructure && { columns: columnsOf(type, bare) }),
    origin: originOf(written),
  };
}

export function originOf({ identity, columns, history }: Written): Origin {
  return { identity, columns, history };
}

/** Columns that were renamed or dropped in the same step as their table, by the source's ids. */
export function movesOnTheWay(origin: Origin, destination: Written): ColumnMoves {
  if (origin.identity === undefined || origin.identity !== destination.identity) return {};
  const keys = new Map(Object.entries(destination.columns).map(([key, { source }]) => [source?.id, key]));
  const moves = Object.entries(origin.columns).map(([key, { source }]) => [
    key,
    source?.id === undefined ? key : (keys.get(source.id) ?? null),
  ]);
  return Object.fromEntries(moves.filter(([key, target]) => key !== target));
}

/** The luggage under the destination's column names, and the history that the table brings to a name that is new to it. */
export function arrive(
  pieces: Luggage[],
  before: Written,
  after: Written,
): { luggage: Luggage[]; history: Written['history'] } {
  const luggage = pieces.map((piece) => {
    const moves = movesOnTheWay(piece.origin, after);
    const outranks = ![undefined, before.identity].includes(piece.origin.identity) && before.identity !== undefined;
    return { ...piece, outranks, slots: moveSlots(piece.slots, moves), removed: moveSlots(piece.removed, moves) };
  });
  const origin = pieces[0]?.origin;
  if (!origin || (before.history.length > 0 && before.identity === after.identity))
    return { luggage, history: after.history };
  const moves = movesOnTheWay(origin, after);
  // No time is known, so only names that are no longer in use follow these moves.
  return {
    luggage,
    history:
      Object.keys(moves).length > 0 ? withEvent(origin.history, { at: 0, moves, disturbed: [] }) : origin.history,
  };
}

/** Clears what the name's last table has taken along, before another moves in. */
export function cleared({ doc, written }: Draft): Draft {
  const { leftBehind, ...rest } = written;
  if (!leftBehind?.outdated) return { doc, written: rest };
  const { type } = written.entity;
  const slots = Object.entries(readSlots(type, doc)).filter(([slot, value]) => leftBehind.slots[slot] !== value);
  const properties = Object.entries(doc.extension ?? {}).filter(
    ([name, value]) => !sameJson(leftBehind.properties[name], value),
  );
  const kept = Object.fromEntries(slots);
  const marks = Object.entries(written.marks).filter(([slot]) => slot in kept);
  return {
    doc: { ...writeSlots(type, doc, kept), extension: Object.fromEntries(properties) },
    written: { ...rest, marks: Object.fromEntries(marks) },
  };
}
