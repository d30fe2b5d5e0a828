import type { TagLabel } from '../catalog/entities.ts';
import { parentFqn } from '../catalog/fqn.ts';
import type { Placed, Wanted } from '../claims/merge.ts';
import { type ColumnMoves, moved, WHOLE } from '../columns/column-index.ts';
import type { Problem } from '../problems.ts';
import type { Luggage } from './luggage.ts';
import { foreignSlots, type GroupOf, isOurs, type Marks, type Owned, own } from './ownership.ts';
import type { Draft } from './plan-structure.ts';
import { isText, partsOf, readSlots, type Slots, slotOf, tagValue, writeSlots } from './slots.ts';
import { columnMeant } from './written.ts';

/** The wanted tags and owners that the catalog has, and the classifications whose tags exclude each other. */
export interface Labels {
  tags: (Placed & Pick<TagLabel, 'tagFQN' | 'source'>)[];
  owners: { id: string; type: string }[];
  exclusive: string[];
}

export interface Curation {
  descriptions: Wanted['descriptions'];
  labels: Labels;
  /** What people wrote on the entities that moved here. */
  luggage: Luggage[];
  /** No tag or owner is added. */
  textOnly?: true;
}

/** Descriptions, tags and owners: we fill what is empty and change what is ours. */
export function planCuration({ doc, written }: Draft, curation: Curation): Draft & { problems: Problem[] } {
  const { type, fqn } = written.entity;
  const groupOf = groupsOf(curation.labels.exclusive);
  const wanted: Slots = {};
  const problems: Problem[] = [];
  const want = (placed: Placed, field: string, member: string, value: string): void => {
    const column = columnMeant(written, placed.column, placed.asOf);
    if (column === null) return;
    const slot = slotOf(column, field, member);
    if (curation.textOnly && !isText(slot) && !written.marks[slot]) return;
    if (column === WHOLE || column in written.columns) wanted[slot] ??= value;
    else if (field === 'tags') {
      problems.push({
        cause: 'waiting',
        message: `The tag ${member} waits for the column ${column.slice(1)} of ${fqn}`,
      });
    }
  };
  for (const description of curation.descriptions) want(description, 'description', '', description.text);
  for (const tag of curation.labels.tags) {
    want(tag, 'tags', tag.tagFQN, tagValue({ source: tag.source, labelType: 'Automated', state: 'Suggested' }));
  }
  for (const owner of curation.labels.owners) want({ column: [] }, 'owners', owner.id, owner.type);

  const held = { slots: readSlots(type, doc), marks: written.marks };
  const unpacked = curation.luggage.reduce((owned, luggage) => unpack(owned, luggage, groupOf), held);
  const { slots, marks } = own(unpacked, wanted, groupOf);
  return { doc: writeSlots(type, doc, slots), written: { ...written, marks }, problems };
}

/** Marks follow their columns. */
export function moveMarks(marks: Marks, moves: ColumnMoves): Marks {
  return Object.fromEntries(
    Object.entries(marks).flatMap(([slot, mark]) => {
      const { column, field, member } = partsOf(slot);
      const key = moved(column, moves);
      return key === null ? [] : [[slotOf(key, field, member), mark]];
    }),
  );
}

function groupsOf(exclusive: string[]): GroupOf {
  return (slot) => {
    const { column, field, member } = partsOf(slot);
    if (field === 'owners' || field === 'domains' || field === 'dataProducts') {
      // A data product must lie in the entity's domain, so the two come and go together.
      return { name: field === 'owners' ? field : 'domains', single: false };
    }
    const parent = field === 'tags' ? parentFqn(member) : undefined;
    return parent && exclusive.includes(parent) ? { name: slotOf(column, field, parent), single: true } : undefined;
  };
}

/** What people wrote on the old entity beats what we wrote here, and yields to what people wrote here. */
function unpack(held: Owned, luggage: Luggage, groupOf: GroupOf): Owned {
  const slots = { ...held.slots };
  const marks = { ...held.marks };
  for (const [slot, value] of Object.entries(luggage.displaced)) if (slots[slot] === value) delete slots[slot];
  for (const [slot, mark] of Object.entries(luggage.removed)) {
    if (isOurs(held, slot)) delete slots[slot];
    marks[slot] = mark;
  }
  const foreign = foreignSlots({ slots, marks });
  const rivals = Object.keys(foreign).filter((slot) => luggage.slots[slot] === undefined);
  const closed = new Set(rivals.flatMap((slot) => groupOf(slot)?.name ?? []));
  const arriving = Object.entries(luggage.slots).filter(
    ([slot]) => foreign[slot] === undefined && !closed.has(groupOf(slot)?.name ?? ''),
  );
  const entered = new Set(arriving.flatMap(([slot]) => groupOf(slot)?.name ?? []));
  const yielding = Object.keys(slots).filter((slot) => isOurs(held, slot) && entered.has(groupOf(slot)?.name ?? ''));
  for (const slot of [...yielding, ...arriving.map(([slot]) => slot)]) {
    delete slots[slot];
    delete marks[slot];
  }
  return { slots: { ...slots, ...Object.fromEntries(arriving) }, marks };
}
