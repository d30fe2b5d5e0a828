import { type ColumnKey, type ColumnMoves, indexColumns, moved, WHOLE } from '../catalog/columns/column-index.ts';
import type { Column, Curated, Entity, EntityType, TagLabel } from '../catalog/entities.ts';
import { columnsOf, withColumns } from '../catalog/entities.ts';
import { canonicalJson, groupBy, unique } from '../util/collections.ts';
import { originIn } from './propagated.ts';

/** One value that somebody can own: a description, a column's tag or custom property, an owner, a mapping on an edge. */
export type Slot = string;
export type Slots = Record<Slot, string>;

const TEXTS = ['description', 'displayName'] as const;
const REFERENCES = ['owners', 'domains', 'dataProducts'] as const;

export function slotOf(column: ColumnKey, field: string, member = ''): Slot {
  return `${column}\n${field}\n${member}`;
}

export const DESCRIPTION: Slot = slotOf(WHOLE, 'description');

export function partsOf(slot: Slot): { column: ColumnKey; field: string; member: string } {
  const first = slot.indexOf('\n');
  const second = slot.indexOf('\n', first + 1);
  return { column: slot.slice(0, first), field: slot.slice(first + 1, second), member: slot.slice(second + 1) };
}

export function isText(slot: Slot): boolean {
  return (TEXTS as readonly string[]).includes(partsOf(slot).field);
}

/** Rekeys values or marks to follow column renames, and drops those of dropped columns. */
export function moveSlots<Value>(values: Record<Slot, Value>, moves: ColumnMoves): Record<Slot, Value> {
  if (Object.keys(moves).length === 0) return values;
  return Object.fromEntries(
    Object.entries(values).flatMap(([slot, value]) => {
      const { column, field, member } = partsOf(slot);
      const key = moved(column, moves);
      return key === null ? [] : [[slotOf(key, field, member), value]];
    }),
  );
}

/** A person who confirms our suggested tag has made it theirs, so the state is part of the value. */
export function tagValue(label: Omit<TagLabel, 'tagFQN'>): string {
  const { source, labelType, state, reason } = label;
  return `${source} ${labelType} ${state}${originIn(label) === undefined ? '' : ` ${reason}`}`;
}

function labelIn(value: string): Omit<TagLabel, 'tagFQN'> {
  const [source, labelType, state, ...words] = value.split(' ');
  return { source, labelType, state, ...(words.length > 0 && { reason: words.join(' ') }) } as TagLabel;
}

/** Whether a slot's value is a label that we propagated. */
export function isPropagated(value: string | undefined): boolean {
  return (
    value !== undefined &&
    /^(Classification|Glossary) Propagated /.test(value) &&
    originIn(labelIn(value)) !== undefined
  );
}

/** The curation of an entity and its columns. Inherited and derived values are the server's, and left out. */
export function readSlots(type: EntityType, entity: Partial<Entity>): Slots {
  const slots: Slots = {};
  for (const [key, holder] of holdersOf(type, entity)) {
    for (const field of TEXTS) if (holder[field]) slots[slotOf(key, field)] = holder[field];
    for (const label of holder.tags ?? []) {
      if (label.labelType !== 'Derived') slots[slotOf(key, 'tags', label.tagFQN)] = tagValue(label);
    }
    if (type !== 'table' || key === WHOLE || !holder.extension) continue;
    for (const [name, value] of Object.entries(holder.extension))
      slots[slotOf(key, 'extension', name)] = canonicalJson(value);
  }
  for (const field of REFERENCES) {
    for (const { id, type, inherited } of entity[field] ?? []) if (!inherited) slots[slotOf(WHOLE, field, id)] = type;
  }
  return slots;
}

/** The entity with its curation set to these slots, copied if any differ. Slots of missing columns are ignored. */
export function writeSlots<Doc extends Partial<Entity>>(type: EntityType, entity: Doc, slots: Slots): Doc {
  const before = readSlots(type, entity);
  const changed = unique([...Object.keys(before), ...Object.keys(slots)]).filter(
    (slot) => before[slot] !== slots[slot],
  );
  if (changed.length === 0) return entity;
  const copy = withColumns(type, { ...entity }, structuredClone<Column[]>(columnsOf(type, entity)));
  const holders = new Map(holdersOf(type, copy));
  for (const [column, own] of groupBy(changed, (slot) => partsOf(slot).column)) {
    const holder = holders.get(column);
    // Only the columns of tables have custom properties.
    const fitting = own.filter((slot) => type === 'table' || partsOf(slot).field !== 'extension');
    if (holder) for (const slot of fitting) write(holder, slot, slots[slot]);
  }
  return copy;
}

function write(holder: Partial<Entity>, slot: Slot, value: string | undefined): void {
  const { field, member } = partsOf(slot);
  if (field === 'description' || field === 'displayName') {
    holder[field] = value;
  } else if (field === 'tags') {
    const others = (holder.tags ?? []).filter((label) => label.tagFQN !== member);
    holder.tags = value ? [...others, { tagFQN: member, ...labelIn(value) }] : others;
  } else if (field === 'extension') {
    const { [member]: _, ...others } = holder.extension ?? {};
    const extension = value === undefined ? others : { ...others, [member]: JSON.parse(value) };
    holder.extension = Object.keys(extension).length > 0 ? extension : undefined;
  } else {
    const list = field as (typeof REFERENCES)[number];
    const others = (holder[list] ?? []).filter((reference) => reference.id !== member && !reference.inherited);
    holder[list] = value ? [...others, { id: member, type: value }] : others;
  }
}

type Holder = Curated & Pick<Column, 'extension'>;

function holdersOf(type: EntityType, entity: Partial<Entity>): [ColumnKey, Holder][] {
  const columns = indexColumns(columnsOf(type, entity));
  return [[WHOLE, entity], ...columns.map(({ key, column }): [ColumnKey, Holder] => [key, column])];
}
