import { type ColumnKey, WHOLE } from '../../catalog/columns/column-index.ts';
import type { TagLabel } from '../../catalog/entities.ts';
import { parentFqn } from '../../catalog/fqn.ts';
import type { Desired, Placed } from '../../claims/merge.ts';
import type { Problem } from '../../claims/problems.ts';
import { columnMeant } from '../../ownership/column-history.ts';
import type { Draft, LastApplied } from '../../ownership/last-applied.ts';
import {
  findingForeign,
  foreignSlots,
  type GroupOf,
  isOurs,
  type Owned,
  overwriteSlot,
  own,
  owning,
} from '../../ownership/ownership.ts';
import { withPastValues } from '../../ownership/past-values.ts';
import { reasonFor } from '../../ownership/propagated.ts';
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
import { matchesColumn } from '../../resolver/name-patterns.ts';
import { pickBy, unique } from '../../util/collections.ts';
import { each, type Steps } from '../../util/event-loop.ts';
import { didYouMean } from '../../util/text.ts';
import type { Transfer } from '../state/move.ts';
import { withoutRewrites, withPropagated } from './labels.ts';
import type { Arriving } from './latest.ts';

/** Caps the "did you mean" hints for unknown columns, since each compares a name with every column's. */
const MOST_HINTS = 10;

/** The desired tags and owners that exist in the catalog, and the classifications whose tags exclude each other. */
export interface Labels {
  tags: (Placed & Pick<TagLabel, 'tagFQN' | 'source'> & { origin?: string })[];
  owners: { id: string; type: string }[];
  /** The domain's id. */
  domain?: string;
  dataProducts: { id: string; name: string; domains: string[] }[];
  exclusive: string[];
}

export interface Curation {
  descriptions: Desired['descriptions'];
  labels: Labels;
  /** What people wrote on the entities that moved here. */
  transfer: Transfer[];
  overwritesOwners?: true;
  /** The ids and names of other people's values that the server did not take before. */
  withheld?: Set<string>;
  /** No tag or owner is added. */
  textOnly?: true;
  /** The brake holds the withdrawal of propagated tags. */
  keepsPropagated?: boolean;
}

/** Descriptions, tags, owners and domains: we fill what is empty and change what is ours. */
export function* planCuration(
  { doc, lastApplied }: Draft,
  curation: Curation,
  arriving: Arriving[],
): Steps<Draft & { problems: Problem[]; lapsed: Slot[] }> {
  const { type, fqn } = lastApplied.entity;
  const { labels } = curation;
  const groupOf = groupsOf(labels.exclusive);
  const observed = { slots: readSlots(type, doc), marks: { ...lastApplied.marks } };
  yield;
  const withArrivals = arriving.reduce(
    (owned, transfer) =>
      withTransfer(owned, withCompanions(transfer, owned, curation.withheld), withProductsInDomain(groupOf)),
    observed,
  );
  const theirs = yield* findingForeign(withArrivals);
  const desired: Slots = {};
  const problems: Problem[] = [];
  let unknown = 0;
  const want = (placed: Placed, field: string, member: string, value: string, overwrite?: true): void => {
    for (const column of columnsMeant(lastApplied, placed)) {
      const slot = slotOf(column, field, member);
      if (curation.textOnly && !isText(slot) && !lastApplied.marks[slot]) continue;
      if (column !== WHOLE && !(column in lastApplied.columns)) {
        if (placed.by === 'govern' || (field === 'tags' && placed.by !== 'propagate'))
          problems.push(unknownColumn(lastApplied, placed, unknown++ < MOST_HINTS));
      } else if (desired[slot] === undefined) {
        desired[slot] = value;
        if (overwrite) overwriteSlot(withArrivals, slot, groupOf);
      }
    }
  };
  const whole: Placed = { column: [] };
  yield* each(curation.descriptions, (one) => want(one, 'description', '', one.text, one.overwrite));
  yield* each(labels.tags, (tag) => want(tag, 'tags', tag.tagFQN, valueFor(tag)));
  for (const owner of labels.owners) want(whole, 'owners', owner.id, owner.type, curation.overwritesOwners);
  const inherited = (doc.domains ?? []).filter((domain) => domain.inherited).map(({ id }) => id);
  const [product] = labels.dataProducts;
  const domain =
    labels.domain ?? (product?.domains.some((id) => inherited.includes(id)) ? undefined : product?.domains[0]);
  if (domain) want(whole, 'domains', domain, 'domain');

  // The server refuses a data product that lies outside the entity's domain.
  const explicit = Object.keys(labels.dataProducts.length > 0 ? own(withArrivals, desired, groupOf).slots : {})
    .map(partsOf)
    .filter(({ field }) => field === 'domains');
  const domains = explicit.length > 0 ? explicit.map(({ member }) => member) : inherited;
  for (const { id, name, domains: its } of labels.dataProducts) {
    if (its.some((one) => domains.includes(one))) want(whole, 'dataProducts', id, 'dataProduct');
    else problems.push({ cause: 'refused', message: `The data product ${name} is not in the domain of ${fqn}` });
  }
  const ours = yield* owning(withArrivals, desired, groupOf);
  // A value that we overwrote returns once we no longer desire anything in its slot or group.
  const taken = Object.entries(theirs).filter(([slot, value]) => ours.slots[slot] !== value || isOurs(ours, slot));
  const replaced = { ...lastApplied.replaced?.slots, ...Object.fromEntries(taken) };
  const inUse = new Set(Object.keys(desired).flatMap((slot) => [slot, groupOf(slot)?.name ?? slot]));
  const isFree = ([slot]: [Slot, string]): boolean => !inUse.has(groupOf(slot)?.name ?? slot) && !curation.textOnly;
  const [free, waiting] = [
    Object.entries(replaced).filter(isFree),
    Object.entries(replaced).filter((one) => !isFree(one)),
  ];
  yield;
  const merged = withTransfer(ours, { slots: Object.fromEntries(free), removed: {} }, groupOf);
  yield;
  const { lapsed, ...planned } = withPropagated(withArrivals, merged, {
    desired,
    groupOf,
    keeps: curation.keepsPropagated,
  });
  const { slots, marks } = withoutRewrites(observed, planned);
  yield;
  const overruled = Object.keys(desired).filter((slot) => !isText(slot) && planned.slots[slot] === undefined);
  return {
    doc: writeSlots(type, doc, slots),
    lastApplied: {
      ...lastApplied,
      marks,
      former: withPastValues(lastApplied.former, lastApplied.marks, marks),
      replaced:
        Object.keys(replaced).length > 0
          ? { ...lastApplied.replaced, slots: Object.fromEntries(waiting) }
          : lastApplied.replaced,
    },
    problems: [...problems, ...overruledProblems(fqn, overruled)],
    lapsed,
  };
}

function valueFor({ source, by, origin }: Labels['tags'][number]): string {
  if (origin !== undefined)
    return tagValue({ source, labelType: 'Propagated', state: 'Suggested', reason: reasonFor(origin) });
  return tagValue({ source, labelType: 'Automated', state: by === 'govern' ? 'Confirmed' : 'Suggested' });
}

/** The columns that a value is claimed for. One that is named outright is given even if the entity lacks it. */
export function columnsMeant(lastApplied: LastApplied, placed: Placed): ColumnKey[] {
  if (placed.loose) return Object.keys(lastApplied.columns).filter((key) => matchesColumn(placed.column, key));
  const key = keyOfPlace(lastApplied, placed);
  return key === null ? [] : [key];
}

/** In a `govern` claim, `a.b` means a struct's field, or else a column with a dot in its name. */
function keyOfPlace(lastApplied: LastApplied, { column, asOf, by }: Placed): ColumnKey | null {
  const key = columnMeant(lastApplied, column, asOf);
  const dotted =
    by === 'govern' &&
    key !== null &&
    !(key in lastApplied.columns) &&
    columnMeant(lastApplied, [column.join('.')], asOf);
  return column.length > 1 && dotted && dotted in lastApplied.columns ? dotted : key;
}

function unknownColumn({ entity, columns }: LastApplied, { column }: Placed, hints: boolean): Problem {
  const name = column.join('.');
  const known = hints ? Object.values(columns).map(({ suffix }) => suffix.slice(1)) : [];
  const fix = didYouMean(name, known);
  return { cause: 'unknown', message: `${entity.fqn} has no column ${name}`, fix };
}

/** A retry would change nothing, so these problems wait for the entity's next event. */
function overruledProblems(fqn: string, slots: string[]): Problem[] {
  const names = slots
    .map(partsOf)
    .map(({ column, field, member }) => (field === 'tags' ? `${member}${column && ` on ${column.slice(1)}`}` : field));
  const message = `${fqn} does not get ${unique(names).join(', ')}: somebody removed that, or chose otherwise`;
  return names.length > 0 ? [{ cause: 'overruled', message, retry: [] }] : [];
}

export function groupsOf(exclusive: string[]): GroupOf {
  return (slot) => {
    const { column, field, member } = partsOf(slot);
    if (field === 'owners' || field === 'domains') return { name: field, single: false };
    const parent = field === 'tags' ? parentFqn(member) : undefined;
    return parent && exclusive.includes(parent) ? { name: slotOf(column, field, parent), single: true } : undefined;
  };
}

/** A data product must lie in the entity's domain, so in a move the two go together or not at all. */
export function withProductsInDomain(groupOf: GroupOf): GroupOf {
  return (slot) => groupOf(partsOf(slot).field === 'dataProducts' ? slotOf(WHOLE, 'domains') : slot);
}

/** An owner or data product that had to wait joins those that were written without it, which are no rivals. */
function withCompanions(transfer: Arriving, observed: Owned, withheld: Set<string> | undefined): Arriving {
  if (!withheld?.size) return transfer;
  const kindOf = (slot: Slot, value: string): string | undefined => {
    const { field } = partsOf(slot);
    if (field === 'owners' && value === 'user') return 'users';
    return field === 'domains' || field === 'dataProducts' ? 'products' : undefined;
  };
  const late = Object.entries(transfer.slots).filter(
    ([slot, value]) => withheld.has(partsOf(slot).member) && value !== 'domain',
  );
  const kinds = new Set(late.flatMap(([slot, value]) => kindOf(slot, value) ?? []));
  const companions = pickBy(foreignSlots(observed), (slot, value) => kinds.has(kindOf(slot, value) ?? ''));
  return { ...transfer, slots: { ...companions, ...transfer.slots } };
}

/** Applies a transfer. Its values replace ours, but yield to what people wrote here unless it `outranks` that. */
function withTransfer(observed: Owned, transfer: Arriving, groupOf: GroupOf): Owned {
  if (Object.keys(transfer.slots).length + Object.keys(transfer.removed).length === 0) return observed;
  const slots = { ...observed.slots };
  const marks = { ...observed.marks };
  for (const [slot, mark] of Object.entries(transfer.removed)) {
    // A late removal was of our value, and not of what somebody has written here since.
    if ((transfer.outranks && !transfer.isLate) || isOurs(observed, slot)) delete slots[slot];
    marks[slot] = mark;
  }
  const foreign = transfer.outranks ? {} : foreignSlots({ slots, marks });
  const rivals = Object.keys(foreign).filter((slot) => transfer.slots[slot] === undefined);
  const closed = new Set(rivals.flatMap((slot) => groupOf(slot)?.name ?? []));
  const arriving = Object.entries(transfer.slots).filter(
    ([slot]) => foreign[slot] === undefined && !closed.has(groupOf(slot)?.name ?? ''),
  );
  const entered = new Set(arriving.flatMap(([slot]) => groupOf(slot)?.name ?? []));
  const yielding = Object.keys(slots).filter(
    (slot) => (transfer.outranks || isOurs(observed, slot)) && entered.has(groupOf(slot)?.name ?? ''),
  );
  for (const slot of [...yielding, ...arriving.map(([slot]) => slot)]) {
    delete slots[slot];
    delete marks[slot];
  }
  return { slots: { ...slots, ...Object.fromEntries(arriving) }, marks };
}
