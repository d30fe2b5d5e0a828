import { type Column, columnsOf, type Entity, type EntityType, withColumns } from '../catalog/entities.ts';
import { foreignSlots, type Marks, removals } from './ownership.ts';
import { readSlots, type Slots, writeSlots } from './slots.ts';
import type { ColumnEvent, Written } from './written.ts';

/** What other people put on an entity, packed for its move. What we wrote follows from the claims. */
export interface Luggage {
  slots: Slots;
  removed: Marks;
  /** What the destination held and has itself packed, when names are swapped. */
  displaced: Slots;
  properties: Record<string, unknown>;
  /** To create the destination from, where a connector knew the table better than runs do. */
  columns?: Column[];
  history: ColumnEvent[];
}

export function pack(held: Entity, written: Written, destination: EntityType): Luggage {
  const { type } = written.entity;
  const owned = { slots: readSlots(type, held), marks: written.marks };
  const properties = Object.entries(held.extension ?? {}).filter(([name]) => !written.properties.includes(name));
  const bare = writeSlots(type, withColumns(type, {}, columnsOf(type, held)), {});
  return {
    slots: foreignSlots(owned),
    removed: removals(owned),
    displaced: {},
    // Custom properties are defined for each entity type.
    properties: type === destination ? Object.fromEntries(properties) : {},
    ...(!written.ownsStructure && { columns: columnsOf(type, bare) }),
    history: written.history,
  };
}
