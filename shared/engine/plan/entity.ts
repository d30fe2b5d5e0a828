import type { Observed } from '../../catalog/catalog.ts';
import type { ColumnMoves } from '../../catalog/columns/column-index.ts';
import { type DataModel, type Entity, type EntityName, withColumns } from '../../catalog/entities.ts';
import type { Desired } from '../../claims/merge.ts';
import type { Problem } from '../../claims/problems.ts';
import { type Draft, type Kept, type LastApplied, nothingApplied } from '../../ownership/last-applied.ts';
import { observe } from '../../ownership/observe.ts';
import type { Marks } from '../../ownership/ownership.ts';
import { isText, moveSlots, partsOf, type Slot } from '../../ownership/slots.ts';
import { canonicalJson, isPartOf, pickBy, sameJson, unique, uniqueBy } from '../../util/collections.ts';
import type { Steps } from '../../util/event-loop.ts';
import { arrivalsAfter, arrive, cleared, datesFor } from './carried.ts';
import { broughtIds, idsToShow } from './column-ids.ts';
import { type Curation, groupsOf, planCuration } from './curation.ts';
import { dueIn, keptAfter, showsItsTable, versionsOfKept, withReturned, withTableKept } from './kept.ts';
import { type Arriving, latestOnly, withoutRetracted } from './latest.ts';
import { planStructure } from './structure.ts';

/** The desired state of an entity, with names already looked up in the catalog. */
export interface Goal {
  desired: Desired;
  curation: Curation;
  /** Our custom properties by their names in the catalog; undefined when they cannot be written now. */
  properties?: Record<string, unknown>;
  /** The catalog's names of all the custom properties that we define. */
  ownProperties: string[];
  /** What people wrote about this table before it was dropped under another name. */
  returning?: Kept[];
  /** The dbt model, with its upstream tables named. */
  model?: DataModel;
  /** Only a folder's name ties its table in storage to the entity. */
  guessed: boolean;
  /** The catalog's names for our bookkeeping properties. Each is absent while not needed, or not writable. */
  marks: { columnIds?: string; revision?: string };
  /** The tags, references and column properties of kept or transferred values that are deleted for good. */
  vanished: string[];
}

export interface Target extends Draft {
  moves: ColumnMoves;
  /** The marks as they were, under the columns' new keys. */
  marksBefore: Marks;
  /** The propagated labels that go for want of a cause. */
  lapsed: Slot[];
  problems: Problem[];
}

/** What a live entity should become. Pure: the same goal and entity give the same target. */
export function* planUpdate(goal: Goal, observed: Partial<Observed>, lastApplied: LastApplied): Steps<Target> {
  const { existence } = goal.desired;
  const start = cleared({ doc: observed, lastApplied });
  const shaped = yield* planStructure(start, goal.desired, goal.guessed);
  yield;
  const marksBefore = moveSlots(shaped.lastApplied.marks, shaped.moves);
  const {
    transfer,
    history,
    kept: carried,
  } = arrive(goal.curation.transfer, lastApplied, shaped.lastApplied, goal.desired.structure?.at ?? 0);

  yield;
  const own = keptAfter(start, shaped.lastApplied, shaped.moves);
  const { identity } = shaped.lastApplied;
  const isTaken =
    lastApplied.identity !== identity &&
    ((identity !== undefined && showsItsTable({ doc: observed, lastApplied })) ||
      transfer.some(({ outranks }) => outranks));
  const here = isTaken ? withTableKept(own, start, goal.ownProperties) : own;
  const kept = uniqueBy([...here, ...carried, ...(goal.returning ?? [])], ({ returned, ...one }) => canonicalJson(one));
  const keptEdges = uniqueBy(
    [...(lastApplied.keptEdges ?? []), ...transfer.flatMap((piece) => piece.keptEdges ?? [])],
    canonicalJson,
  );
  const { replaced } = shaped.lastApplied;
  const due = dueIn(kept, shaped.lastApplied);
  const dates = datesFor(shaped.lastApplied, { ...start.lastApplied, leftBehind: lastApplied.leftBehind });
  const draft = {
    doc: shaped.doc,
    lastApplied: {
      ...shaped.lastApplied,
      marks: marksBefore,
      dates: dates && moveSlots(dates, shaped.moves),
      history,
      columnIds: broughtIds(
        transfer.map(({ origin }) => origin),
        shaped.lastApplied,
      ),
      replaced: replaced?.slots ? { ...replaced, slots: moveSlots(replaced.slots, shaped.moves) } : replaced,
      kept: orNone(kept),
      keptEdges: orNone(keptEdges),
    },
  };

  const isUsable = (slot: Slot): boolean =>
    goal.curation.textOnly ? isText(slot) : !goal.vanished.includes(partsOf(slot).member);
  const usable = [...transfer, ...versionsOfKept(due)].map(
    (piece: Arriving): Arriving => ({
      ...piece,
      slots: pickBy(piece.slots, isUsable),
      properties: goal.properties && !observed.extensionHidden ? piece.properties : undefined,
    }),
  );
  yield;
  const latest = latestOnly(
    goal.curation.textOnly ? draft : withoutRetracted(withReturned(draft, due), usable),
    usable,
    groupsOf(goal.curation.labels.exclusive),
  );
  yield;
  const curated = yield* planCuration(latest.draft, goal.curation, latest.arriving);
  const final = planModel(
    observed.extensionHidden ? curated : planProperties(curated, goal, latest.arriving),
    goal.model,
  );
  return {
    doc: final.doc,
    lastApplied: {
      ...final.lastApplied,
      reached: undefined,
      retiredFor: undefined,
      movedTo: undefined,
      unknownLocation: undefined,
      arrivals: arrivalsAfter(lastApplied, transfer, observed.updatedAt ?? 0),
      enteredAt: lastApplied.movedTo || lastApplied.leftBehind?.outdated ? observed.updatedAt : lastApplied.enteredAt,
      withdrawn: existence?.state === 'exists' ? undefined : lastApplied.withdrawn,
      source: existence?.state === 'exists' ? existence.source : lastApplied.source,
      commit: existence?.state === 'exists' ? existence.commit : undefined,
    },
    moves: shaped.moves,
    marksBefore,
    lapsed: curated.lapsed,
    problems: [...shaped.problems, ...curated.problems],
  };
}

/**
 * What a new entity should be. Domains, the dbt model and transferred values follow in a patch, since the server treats
 * them differently in a create.
 */
export function planCreate(entity: EntityName, goal: Goal): Steps<Target> {
  const borrowed = goal.curation.transfer.find((transfer) => transfer.columns?.length)?.columns;
  const seeded = borrowed !== undefined && goal.desired.structure?.source !== 'storage';
  const doc = withColumns<Partial<Entity>>(entity.type, {}, seeded ? borrowed : []);
  const blank = { ...nothingApplied(entity, ''), created: true, ownsStructure: !seeded };
  const lastApplied = observe(entity, blank, { ...doc, id: '' } as Entity);
  const labels = { ...goal.curation.labels, domain: undefined, dataProducts: [] };
  return planUpdate(
    { ...goal, model: undefined, returning: undefined, curation: { ...goal.curation, labels, transfer: [] } },
    doc,
    lastApplied,
  );
}

/** Sets the dbt model by patch: the model's own route erases constraints and adds tags that would not count as ours. */
function planModel({ doc, lastApplied }: Draft, model: DataModel | undefined): Draft {
  if (lastApplied.entity.type !== 'table' || (!model && !lastApplied.modelled)) return { doc, lastApplied };
  const { model: theirs, ...replaced } = lastApplied.replaced ?? {};
  if (!model) return { doc: { ...doc, dataModel: theirs }, lastApplied: { ...lastApplied, modelled: false, replaced } };
  const isThere =
    isPartOf(model, doc.dataModel) && sameJson(model.description || undefined, doc.dataModel?.description || undefined);
  return {
    doc: { ...doc, dataModel: isThere ? doc.dataModel : model },
    lastApplied: {
      ...lastApplied,
      modelled: true,
      replaced: { ...replaced, model: lastApplied.modelled ? theirs : doc.dataModel },
    },
  };
}

function planProperties(
  { doc, lastApplied }: Draft,
  { properties, marks, desired }: Goal,
  arriving: Arriving[],
): Draft {
  if (!properties) return { doc, lastApplied };
  const carried = (outranking: boolean): object[] =>
    arriving.filter(({ outranks = false }) => outranks === outranking).map((piece) => piece.properties ?? {});
  const extension: Record<string, unknown> = Object.assign({}, ...carried(false), doc.extension, ...carried(true));
  const set = (name: string | undefined, value: unknown): void => {
    if (name === undefined) return;
    if (value === undefined || value === null) delete extension[name];
    else if (!isPartOf(value, extension[name])) extension[name] = value;
  };

  const theirs = { ...lastApplied.replaced?.properties };
  // A restored ledger does not know which of a source's properties we have first written since its backup.
  const isOurs = (name: string): boolean =>
    lastApplied.properties.includes(name) || (lastApplied.unknownUntil !== undefined && !(name in desired.extension));
  for (const name of unique([...lastApplied.properties, ...Object.keys(properties)])) {
    if (!isOurs(name) && extension[name] !== undefined) theirs[name] = extension[name];
    set(name, name in properties ? properties[name] : theirs[name]);
    if (!(name in properties)) delete theirs[name];
  }
  const shown = marks.columnIds && idsToShow(lastApplied);
  set(marks.columnIds, shown);
  if (lastApplied.withdrawn && !desired.existence) set(marks.revision, undefined);
  return {
    doc: { ...doc, extension },
    lastApplied: {
      ...lastApplied,
      properties: Object.keys(properties),
      replaced:
        Object.keys(theirs).length > 0 || lastApplied.replaced
          ? { ...lastApplied.replaced, properties: theirs }
          : undefined,
      columnIds: marks.columnIds && lastApplied.columnIds ? { ...lastApplied.columnIds, shown } : lastApplied.columnIds,
    },
  };
}

function orNone<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
