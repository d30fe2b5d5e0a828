import { type ColumnKey, WHOLE } from '../../catalog/columns/column-index.ts';
import type { TagLabel } from '../../catalog/entities.ts';
import { parentFqn } from '../../catalog/fqn.ts';
import type { Placed, Wanted } from '../../claims/merge.ts';
import type { Problem } from '../../claims/problems.ts';
import { columnMeant } from '../../ownership/column-history.ts';
import type { Draft, Written } from '../../ownership/last-applied.ts';
import {
  findingForeign,
  foreignSlots,
  type GroupOf,
  isOurs,
  type Owned,
  own,
  owning,
  seize,
} from '../../ownership/ownership.ts';
import { withFormer } from '../../ownership/past-values.ts';
import {
  isText,
  partsOf,
  readSlots,
  type Slot,
  type Slots,
  slotOf,
  tagValue,
  writeSlots,
} from '../../ownership/slots.ts';
import { unique } from '../../util/collections.ts';
import { each, type Steps } from '../../util/event-loop.ts';
import { didYouMean } from '../../util/text.ts';
import type { Luggage } from '../state/move.ts';

/** For unknown columns. Each compares its name with every column's. */
const MOST_HINTS = 10;

/** The wanted tags and owners that the catalog has, and the classifications whose tags exclude each other. */
export interface Labels {
  tags: (Placed & Pick<TagLabel, 'tagFQN' | 'source'>)[];
  owners: { id: string; type: string }[];
  /** Its id. */
  domain?: string;
  dataProducts: { id: string; name: string; domains: string[] }[];
  exclusive: string[];
}

export interface Curation {
  descriptions: Wanted['descriptions'];
  labels: Labels;
  /** What people wrote on the entities that moved here. */
  luggage: Luggage[];
  overwritesOwners?: true;
  /** No tag or owner is added. */
  textOnly?: true;
}

/** Other people's values that come from elsewhere, under this entity's column keys. */
type Arriving = Pick<Luggage, 'slots' | 'removed' | 'outranks'>;

/** Descriptions, tags, owners and domains: we fill what is empty and change what is ours. */
export function* planCuration(
  { doc, written }: Draft,
  curation: Curation,
  arriving: Arriving[],
): Steps<Draft & { problems: Problem[] }> {
  const { type, fqn } = written.entity;
  const { labels } = curation;
  const groupOf = groupsOf(labels.exclusive);
  const held = { slots: readSlots(type, doc), marks: { ...written.marks } };
  yield;
  const unpacked = arriving.reduce((owned, luggage) => unpack(owned, luggage, withProductsInDomain(groupOf)), held);
  const theirs = yield* findingForeign(unpacked);
  const wanted: Slots = {};
  const problems: Problem[] = [];
  let unknown = 0;
  const want = (placed: Placed, field: string, member: string, value: string, overwrite?: true): void => {
    const column = keyOfPlace(written, placed);
    if (column === null) return;
    const slot = slotOf(column, field, member);
    if (curation.textOnly && !isText(slot) && !written.marks[slot]) return;
    if (column !== WHOLE && !(column in written.columns)) {
      if (field === 'tags' || placed.by === 'govern')
        problems.push(unknownColumn(written, placed, unknown++ < MOST_HINTS));
    } else if (wanted[slot] === undefined) {
      wanted[slot] = value;
      if (overwrite) seize(unpacked, slot, groupOf);
    }
  };
  const whole: Placed = { column: [] };
  yield* each(curation.descriptions, (one) => want(one, 'description', '', one.text, one.overwrite));
  yield* each(labels.tags, (tag) => {
    want(
      tag,
      'tags',
      tag.tagFQN,
      tagValue({ source: tag.source, labelType: 'Automated', state: tag.by === 'govern' ? 'Confirmed' : 'Suggested' }),
    );
  });
  for (const owner of labels.owners) want(whole, 'owners', owner.id, owner.type, curation.overwritesOwners);
  const inherited = (doc.domains ?? []).filter((domain) => domain.inherited).map(({ id }) => id);
  const [product] = labels.dataProducts;
  const domain =
    labels.domain ?? (product?.domains.some((id) => inherited.includes(id)) ? undefined : product?.domains[0]);
  if (domain) want(whole, 'domains', domain, 'domain');

  // The server refuses a data product that lies outside the entity's domain.
  const explicit = Object.keys(labels.dataProducts.length > 0 ? own(unpacked, wanted, groupOf).slots : {})
    .map(partsOf)
    .filter(({ field }) => field === 'domains');
  const domains = explicit.length > 0 ? explicit.map(({ member }) => member) : inherited;
  for (const { id, name, domains: its } of labels.dataProducts) {
    if (its.some((one) => domains.includes(one))) want(whole, 'dataProducts', id, 'dataProduct');
    else problems.push({ cause: 'refused', message: `The data product ${name} is not in the domain of ${fqn}` });
  }
  const ours = yield* owning(unpacked, wanted, groupOf);
  // What an overwrite took from somebody returns once no value of ours is in its way.
  const taken = Object.entries(theirs).filter(([slot, value]) => ours.slots[slot] !== value || isOurs(ours, slot));
  const replaced = { ...written.replaced?.slots, ...Object.fromEntries(taken) };
  const inUse = new Set(Object.keys(wanted).flatMap((slot) => [slot, groupOf(slot)?.name ?? slot]));
  const isFree = ([slot]: [Slot, string]): boolean => !inUse.has(groupOf(slot)?.name ?? slot) && !curation.textOnly;
  const [free, waiting] = [
    Object.entries(replaced).filter(isFree),
    Object.entries(replaced).filter((one) => !isFree(one)),
  ];
  yield;
  const { slots, marks } = unpack(ours, { slots: Object.fromEntries(free), removed: {} }, groupOf);
  yield;
  const overruled = Object.keys(wanted).filter((slot) => !isText(slot) && slots[slot] === undefined);
  return {
    doc: writeSlots(type, doc, slots),
    written: {
      ...written,
      marks,
      former: withFormer(written.former, written.marks, marks),
      replaced:
        Object.keys(replaced).length > 0
          ? { ...written.replaced, slots: Object.fromEntries(waiting) }
          : written.replaced,
    },
    problems: [...problems, ...overruledProblems(fqn, overruled)],
  };
}

/** A person's `a.b` is a struct's field, or else a column with a dot in its name. */
function keyOfPlace(written: Written, { column, asOf, by }: Placed): ColumnKey | null {
  const key = columnMeant(written, column, asOf);
  const dotted =
    by === 'govern' && key !== null && !(key in written.columns) && columnMeant(written, [column.join('.')], asOf);
  return column.length > 1 && dotted && dotted in written.columns ? dotted : key;
}

function unknownColumn({ entity, columns }: Written, { column }: Placed, hints: boolean): Problem {
  const name = column.join('.');
  const known = hints ? Object.values(columns).map(({ suffix }) => suffix.slice(1)) : [];
  const fix = didYouMean(name, known);
  return { cause: 'unknown', message: `${entity.fqn} has no column ${name}`, fix };
}

/** Trying again would change nothing, so these wait for the entity's next event. */
function overruledProblems(fqn: string, slots: string[]): Problem[] {
  const names = slots
    .map(partsOf)
    .map(({ column, field, member }) => (field === 'tags' ? `${member}${column && ` on ${column.slice(1)}`}` : field));
  const message = `${fqn} does not get ${unique(names).join(', ')}: somebody removed that, or chose otherwise`;
  return names.length > 0 ? [{ cause: 'overruled', message, retry: [] }] : [];
}

function groupsOf(exclusive: string[]): GroupOf {
  return (slot) => {
    const { column, field, member } = partsOf(slot);
    if (field === 'owners' || field === 'domains') return { name: field, single: false };
    const parent = field === 'tags' ? parentFqn(member) : undefined;
    return parent && exclusive.includes(parent) ? { name: slotOf(column, field, parent), single: true } : undefined;
  };
}

/** A data product must lie in the entity's domain, so in a move the two go together or not at all. */
function withProductsInDomain(groupOf: GroupOf): GroupOf {
  return (slot) => groupOf(partsOf(slot).field === 'dataProducts' ? slotOf(WHOLE, 'domains') : slot);
}

/** What people wrote on the old entity beats what we wrote here, and yields to what people wrote here. */
function unpack(held: Owned, luggage: Arriving, groupOf: GroupOf): Owned {
  if (Object.keys(luggage.slots).length + Object.keys(luggage.removed).length === 0) return held;
  const slots = { ...held.slots };
  const marks = { ...held.marks };
  for (const [slot, mark] of Object.entries(luggage.removed)) {
    if (luggage.outranks || isOurs(held, slot)) delete slots[slot];
    marks[slot] = mark;
  }
  const foreign = luggage.outranks ? {} : foreignSlots({ slots, marks });
  const rivals = Object.keys(foreign).filter((slot) => luggage.slots[slot] === undefined);
  const closed = new Set(rivals.flatMap((slot) => groupOf(slot)?.name ?? []));
  const arriving = Object.entries(luggage.slots).filter(
    ([slot]) => foreign[slot] === undefined && !closed.has(groupOf(slot)?.name ?? ''),
  );
  const entered = new Set(arriving.flatMap(([slot]) => groupOf(slot)?.name ?? []));
  const yielding = Object.keys(slots).filter(
    (slot) => (luggage.outranks || isOurs(held, slot)) && entered.has(groupOf(slot)?.name ?? ''),
  );
  for (const slot of [...yielding, ...arriving.map(([slot]) => slot)]) {
    delete slots[slot];
    delete marks[slot];
  }
  return { slots: { ...slots, ...Object.fromEntries(arriving) }, marks };
}
