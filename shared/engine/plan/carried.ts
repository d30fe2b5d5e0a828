import { columnsOf, type Entity, type EntityType, entityKey, withColumns } from '../../catalog/entities.ts';
import { type Config, propertyNameIn } from '../../config/schema.ts';
import { withHistoryOf, withMoves, withTimeAway } from '../../ownership/column-history.ts';
import { columnAt, movesBetween } from '../../ownership/column-ref.ts';
import type { ColumnEvent, Dated, Dates, Draft, Kept, LastApplied, Present } from '../../ownership/last-applied.ts';
import { digestOf } from '../../ownership/ownership.ts';
import { moveSlots, readSlots, type Slot, writeSlots } from '../../ownership/slots.ts';
import { pickBy, sameJson, uniqueBy } from '../../util/collections.ts';
import type { Origin, Transfer } from '../state/move.ts';
import { dueIn, othersCuration, perColumn, slotsOfKept } from './kept.ts';

const ARRIVALS_KEPT = 10;

export function transferOf(config: Config, { observed, lastApplied }: Present, destination: EntityType): Transfer {
  const { type } = lastApplied.entity;

  const properties = othersProperties(config, observed, lastApplied);
  const bare = writeSlots(type, withColumns(type, {}, columnsOf(type, observed)), {});
  return {
    ...othersCuration({ doc: observed, lastApplied }),
    kept: lastApplied.kept?.filter(({ strict }) => !strict),
    // Custom properties are defined for each entity type.
    properties: type === destination ? properties : {},
    ...(!lastApplied.ownsStructure && { columns: columnsOf(type, bare) }),
    origin: originOf(lastApplied),
  };
}

/** The custom properties that other people have set. */
export function othersProperties(
  config: Config,
  { extension }: Entity,
  lastApplied: LastApplied,
): Record<string, unknown> {
  const marks = [propertyNameIn(config, 'lakelineRevision'), propertyNameIn(config, 'lakelineColumnIds')];
  const isOurs = (name: string): boolean => lastApplied.properties.includes(name) || marks.includes(name);
  return Object.fromEntries(Object.entries(extension ?? {}).filter(([name]) => !isOurs(name)));
}

export function originOf({ identity, columns, history, columnIds }: LastApplied): Origin {
  return { identity, columns, history, columnIds };
}

/**
 * Maps transfers to the destination's column names. Also returns what must be kept for columns that the destination
 * lacks, and the column history that the table brings to a new name. `at` is the time of the destination's columns.
 */
export function arrive(
  pieces: Transfer[],
  before: LastApplied,
  after: LastApplied,
  at: number,
): { transfer: Transfer[]; kept: Kept[]; history: LastApplied['history'] } {
  const transfer = pieces.map((piece) => {
    const moves = movesBetween(piece.origin, after);
    const isOther = ![undefined, before.identity].includes(piece.origin.identity) && before.identity !== undefined;
    const outranks = piece.isLate ?? (isOther && !piece.tentative);
    const dates = piece.origin.identity === after.identity && piece.dates ? moveSlots(piece.dates, moves) : undefined;
    return {
      ...piece,
      outranks,
      slots: moveSlots(piece.slots, moves),
      removed: moveSlots(piece.removed, moves),
      // For a table with an identity, the dates decide.
      retracted: piece.origin.identity || piece.tentative ? undefined : moveSlots(piece.retracted ?? {}, moves),
      dates,
    };
  });
  const kept = pieces.flatMap((piece) => [
    ...perColumn(piece, piece.origin).filter(({ ref }) => columnAt(ref, after) === undefined),
    ...(piece.kept ?? []),
  ]);
  const [first] = pieces;
  const isSameTable = first?.origin.identity !== undefined && first.origin.identity === after.identity;
  const hasOwn = before.history.length > 0 && before.identity === after.identity;
  if (!first || first.isLate || ((hasOwn || first.tentative) && !isSameTable))
    return { transfer, kept, history: after.history };
  const { origin } = first;
  const onTheWay = isSameTable ? movesBetween(origin, after) : {};
  const brought = (time: number = at): ColumnEvent[] => withMoves(origin, after, onTheWay, { at: time, certain: true });
  const history = hasOwn
    ? withTimeAway(after.history, origin.history, brought)
    : withHistoryOf(after.history, brought());
  return { transfer, kept, history };
}

/** Clears the curation that the entity's previous table took along, before another table moves in. */
export function cleared({ doc, lastApplied }: Draft): Draft {
  const { leftBehind, ...rest } = lastApplied;
  if (!leftBehind?.outdated) return { doc, lastApplied: rest };
  // On a shared entity, the curation of dropped columns belongs to the table that stays.
  const wentAlong = ({ strict }: Kept): boolean => !strict && !leftBehind.shared;
  const { type } = lastApplied.entity;
  // Curation kept for dropped columns is outdated too. It has been put back if the table was seen here before its move.
  const waiting = (lastApplied.kept ?? []).filter(wentAlong).map((one) => ({ ...one, returned: undefined }));
  const putBack = slotsOfKept(dueIn(waiting, lastApplied)).slots;
  const slots = Object.entries(readSlots(type, doc)).filter(
    ([slot, value]) => leftBehind.slots[slot] !== value && putBack[slot] !== value,
  );
  const properties = Object.entries(doc.extension ?? {}).filter(
    ([name, value]) => !sameJson(leftBehind.properties[name], value),
  );
  const kept = Object.fromEntries(slots);
  const marks = Object.entries(lastApplied.marks).filter(([slot]) => slot in kept);
  return {
    doc: { ...writeSlots(type, doc, kept), extension: Object.fromEntries(properties) },
    lastApplied: {
      ...rest,
      marks: Object.fromEntries(marks),
      dates: lastApplied.dates && pickBy(lastApplied.dates, (slot) => slot in kept),
      kept: lastApplied.kept?.filter((one) => !wentAlong(one)),
    },
  };
}

/** The dates of what is on an entity, for the table that has it after a write. */
export function datesFor({ identity, location }: LastApplied, before: LastApplied): Dates | undefined {
  const { dates, leftBehind } = before;
  if (identity === undefined) return undefined;
  // A restored ledger knows the table that left these values only by its location.
  if (identity === before.identity || (before.identity === undefined && location === before.location)) return dates;
  // What another table has taken along only fills the gaps in this table's curation.
  const isLeft = (slot: Slot, { digest }: Dated): boolean => digest === digestOf(leftBehind?.slots[slot] ?? '');
  return Object.fromEntries(
    Object.entries(pickBy(dates ?? {}, isLeft)).map(([slot, one]) => [slot, { ...one, at: 0 }]),
  );
}

/** A restore of the catalog that undoes a move from a deleted entity shows only at the destination, so it is noted there. */
export function arrivalsAfter(
  { arrivals }: LastApplied,
  transfers: Transfer[],
  after: number,
): LastApplied['arrivals'] {
  const fresh = transfers.flatMap(({ fromDeleted: from }) => (from ? [{ from, after }] : []));
  return fresh.length > 0
    ? uniqueBy([...fresh, ...(arrivals ?? [])], ({ from }) => entityKey(from)).slice(0, ARRIVALS_KEPT)
    : arrivals;
}
