import type { Held } from '../catalog/catalog.ts';
import { type DataModel, type Entity, type EntityName, withColumns } from '../catalog/entities.ts';
import type { Wanted } from '../claims/merge.ts';
import { isPartOf, sameJson, unique } from '../collections.ts';
import type { ColumnMoves } from '../columns/column-index.ts';
import type { Problem } from '../problems.ts';
import { arrive, cleared, type Luggage } from './luggage.ts';
import type { Marks } from './ownership.ts';
import { type Curation, planCuration } from './plan-curation.ts';
import { type Draft, planStructure } from './plan-structure.ts';
import { moveSlots } from './slots.ts';
import { nothingWritten, observe, type Written } from './written.ts';

/** All that is wanted of an entity, with names already looked up in the catalog. */
export interface Goal {
  wanted: Wanted;
  curation: Curation;
  /** Our custom properties by their names in the catalog; undefined when they cannot be written now. */
  properties?: Record<string, unknown>;
  /** The dbt model, with its upstream tables named. */
  model?: DataModel;
}

export interface Target extends Draft {
  moves: ColumnMoves;
  /** The marks as they were, under the columns' new keys. */
  marksBefore: Marks;
  problems: Problem[];
}

/** What a live entity should become. Pure: the same goal and entity give the same target. */
export function planUpdate(goal: Goal, held: Partial<Held>, written: Written): Target {
  const { existence } = goal.wanted;
  const occupied = existence?.state === 'exists';
  const shaped = planStructure(occupied ? cleared({ doc: held, written }) : { doc: held, written }, goal.wanted);
  const marksBefore = moveSlots(shaped.written.marks, shaped.moves);
  const { luggage, history } = arrive(goal.curation.luggage, written, shaped.written);
  const draft = { doc: shaped.doc, written: { ...shaped.written, marks: marksBefore, history } };
  const curated = planCuration(draft, { ...goal.curation, luggage });
  const final = planModel(
    held.extensionHidden ? curated : planProperties(curated, goal.properties, luggage),
    goal.model,
  );
  return {
    doc: final.doc,
    written: {
      ...final.written,
      reached: undefined,
      retiredFor: undefined,
      movedTo: undefined,
      source: existence?.state === 'exists' ? existence.source : written.source,
      commit: existence?.state === 'exists' ? existence.commit : undefined,
    },
    moves: shaped.moves,
    marksBefore,
    problems: curated.problems,
  };
}

/** What a new entity should be. Domains, the model and people's values come in the patch after: a create takes them otherwise. */
export function planCreate(entity: EntityName, goal: Goal): Target {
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
  const dataModel =
    model &&
    isPartOf(model, doc.dataModel) &&
    sameJson(model.description || undefined, doc.dataModel?.description || undefined)
      ? doc.dataModel
      : model;
  return { doc: { ...doc, dataModel }, written: { ...written, modelled: model !== undefined } };
}

function planProperties({ doc, written }: Draft, properties: Goal['properties'], luggage: Luggage[]): Draft {
  if (!properties) return { doc, written };
  const carried = (outranking: boolean): object[] =>
    luggage.filter(({ outranks }) => outranks === outranking).map((piece) => piece.properties);
  const extension: Record<string, unknown> = Object.assign({}, ...carried(false), doc.extension, ...carried(true));
  for (const name of unique([...written.properties, ...Object.keys(properties)])) {
    const value = properties[name] ?? null;
    if (value === null) delete extension[name];
    else if (!isPartOf(value, extension[name])) extension[name] = value;
  }
  return { doc: { ...doc, extension }, written: { ...written, properties: Object.keys(properties) } };
}
