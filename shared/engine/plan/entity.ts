import type { Held } from '../../catalog/catalog.ts';
import type { ColumnMoves } from '../../catalog/columns/column-index.ts';
import { type DataModel, type Entity, type EntityName, withColumns } from '../../catalog/entities.ts';
import type { Wanted } from '../../claims/merge.ts';
import type { Problem } from '../../claims/problems.ts';
import { type Draft, nothingWritten, type Written } from '../../ownership/last-applied.ts';
import { observe } from '../../ownership/observe.ts';
import type { Marks } from '../../ownership/ownership.ts';
import { isText, moveSlots, partsOf, type Slot } from '../../ownership/slots.ts';
import { canonicalJson, isPartOf, sameJson, unique, uniqueBy } from '../../util/collections.ts';
import type { Steps } from '../../util/event-loop.ts';
import type { Luggage } from '../state/move.ts';
import { arrive, cleared } from './carried.ts';
import { broughtIds, idsToShow } from './column-ids.ts';
import { type Curation, planCuration } from './curation.ts';
import { dueIn, keptAfter, slotsOfKept, withReturned, withTableKept } from './kept.ts';
import { planStructure } from './structure.ts';

/** All that is wanted of an entity, with names already looked up in the catalog. */
export interface Goal {
  wanted: Wanted;
  curation: Curation;
  /** Our custom properties by their names in the catalog; undefined when they cannot be written now. */
  properties?: Record<string, unknown>;
  /** The dbt model, with its upstream tables named. */
  model?: DataModel;
  /** Only a folder's name ties its table in storage to the entity. */
  guessed: boolean;
  /** The catalog's names for our own marks. One is absent while it is not needed, or cannot be written. */
  marks: { columnIds?: string; revision?: string };
  /** Tags in what is kept or carried that the catalog no longer has. */
  vanishedTags: string[];
}

export interface Target extends Draft {
  moves: ColumnMoves;
  /** The marks as they were, under the columns' new keys. */
  marksBefore: Marks;
  problems: Problem[];
}

/** What a live entity should become. Pure: the same goal and entity give the same target. */
export function* planUpdate(goal: Goal, held: Partial<Held>, written: Written): Steps<Target> {
  const { existence } = goal.wanted;
  const start = cleared({ doc: held, written });
  const shaped = yield* planStructure(start, goal.wanted, goal.guessed);
  yield;
  const marksBefore = moveSlots(shaped.written.marks, shaped.moves);
  const {
    luggage,
    history,
    kept: carried,
  } = arrive(goal.curation.luggage, written, shaped.written, goal.wanted.structure?.at ?? 0);

  yield;
  const own = keptAfter(start, shaped.written, shaped.moves);
  const isTaken = written.identity !== shaped.written.identity && luggage.some(({ outranks }) => outranks);
  const here = isTaken ? withTableKept(own, start) : own;
  const kept = uniqueBy(
    written.leftBehind?.outdated ? [...carried, ...here] : [...here, ...carried],
    ({ returned, ...one }) => canonicalJson(one),
  );
  const keptEdges = uniqueBy(
    [...(written.keptEdges ?? []), ...luggage.flatMap((piece) => piece.keptEdges ?? [])],
    canonicalJson,
  );
  const { replaced } = shaped.written;
  const due = dueIn(kept, shaped.written);
  const draft = {
    doc: shaped.doc,
    written: {
      ...shaped.written,
      marks: marksBefore,
      history,
      columnIds: broughtIds(
        luggage.map(({ origin }) => origin),
        shaped.written,
      ),
      replaced: replaced?.slots ? { ...replaced, slots: moveSlots(replaced.slots, shaped.moves) } : replaced,
      kept: orNone(kept),
      keptEdges: orNone(keptEdges),
    },
  };

  const { leftBehind, identity } = written;
  const { identity: present } = shaped.written;
  const isBack = leftBehind && !leftBehind.outdated && present !== undefined && (identity ?? present) === present;

  const isUsable = (slot: Slot): boolean =>
    goal.curation.textOnly ? isText(slot) : !goal.vanishedTags.includes(partsOf(slot).member);
  const arriving = [...luggage, slotsOfKept(due)].map((piece) => ({
    ...piece,
    slots: Object.fromEntries(Object.entries(piece.slots).filter(([slot]) => isUsable(slot))),
  }));
  yield;
  const curated = yield* planCuration(
    goal.curation.textOnly ? draft : withReturned(draft, due, written),
    goal.curation,
    arriving,
  );
  const final = planModel(held.extensionHidden ? curated : planProperties(curated, goal, luggage), goal.model);
  return {
    doc: final.doc,
    written: {
      ...final.written,
      reached: undefined,
      retiredFor: undefined,
      movedTo: undefined,
      // A table may be back before it is seen to have left its other place, whose newer curation then follows.
      leftBehind: isBack ? { ...leftBehind, slots: moveSlots(leftBehind.slots, shaped.moves) } : undefined,
      enteredAt: written.movedTo || leftBehind?.outdated ? held.updatedAt : written.enteredAt,
      withdrawn: existence?.state === 'exists' ? undefined : written.withdrawn,
      source: existence?.state === 'exists' ? existence.source : written.source,
      commit: existence?.state === 'exists' ? existence.commit : undefined,
    },
    moves: shaped.moves,
    marksBefore,
    problems: [...shaped.problems, ...curated.problems],
  };
}

/** What a new entity should be. Domains, the model and people's values come in the patch after: a create takes them otherwise. */
export function planCreate(entity: EntityName, goal: Goal): Steps<Target> {
  const borrowed = goal.curation.luggage.find((luggage) => luggage.columns?.length)?.columns;
  const seeded = borrowed !== undefined && goal.wanted.structure?.source !== 'storage';
  const doc = withColumns<Partial<Entity>>(entity.type, {}, seeded ? borrowed : []);
  const blank = { ...nothingWritten(entity, ''), created: true, ownsStructure: !seeded };
  const written = observe(entity, blank, { ...doc, id: '' } as Entity);
  const labels = { ...goal.curation.labels, domain: undefined, dataProducts: [] };
  return planUpdate({ ...goal, model: undefined, curation: { ...goal.curation, labels, luggage: [] } }, doc, written);
}

/** A patch, since the model's own route erases constraints and adds tags that would not count as ours. */
function planModel({ doc, written }: Draft, model: DataModel | undefined): Draft {
  if (written.entity.type !== 'table' || (!model && !written.modelled)) return { doc, written };
  const { model: theirs, ...replaced } = written.replaced ?? {};
  if (!model) return { doc: { ...doc, dataModel: theirs }, written: { ...written, modelled: false, replaced } };
  const isThere =
    isPartOf(model, doc.dataModel) && sameJson(model.description || undefined, doc.dataModel?.description || undefined);
  return {
    doc: { ...doc, dataModel: isThere ? doc.dataModel : model },
    written: {
      ...written,
      modelled: true,
      replaced: { ...replaced, model: written.modelled ? theirs : doc.dataModel },
    },
  };
}

function planProperties({ doc, written }: Draft, { properties, marks, wanted }: Goal, luggage: Luggage[]): Draft {
  if (!properties) return { doc, written };
  const carried = (outranking: boolean): object[] =>
    luggage.filter(({ outranks }) => outranks === outranking).map((piece) => piece.properties);
  const extension: Record<string, unknown> = Object.assign({}, ...carried(false), doc.extension, ...carried(true));
  const set = (name: string | undefined, value: unknown): void => {
    if (name === undefined) return;
    if (value === undefined || value === null) delete extension[name];
    else if (!isPartOf(value, extension[name])) extension[name] = value;
  };

  const theirs = { ...written.replaced?.properties };
  for (const name of unique([...written.properties, ...Object.keys(properties)])) {
    if (!written.properties.includes(name) && extension[name] !== undefined) theirs[name] = extension[name];
    set(name, name in properties ? properties[name] : theirs[name]);
    if (!(name in properties)) delete theirs[name];
  }
  const shown = marks.columnIds && idsToShow(written);
  set(marks.columnIds, shown);
  if (written.withdrawn && !wanted.existence) set(marks.revision, undefined);
  return {
    doc: { ...doc, extension },
    written: {
      ...written,
      properties: Object.keys(properties),
      replaced:
        Object.keys(theirs).length > 0 || written.replaced ? { ...written.replaced, properties: theirs } : undefined,
      columnIds: marks.columnIds && written.columnIds ? { ...written.columnIds, shown } : written.columnIds,
    },
  };
}

function orNone<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
