import type { Held } from '../catalog/catalog.ts';
import { type Entity, type EntityName, withColumns } from '../catalog/entities.ts';
import type { Wanted } from '../claims/merge.ts';
import { unique } from '../collections.ts';
import type { ColumnMoves } from '../columns/column-index.ts';
import type { Problem } from '../problems.ts';
import type { Marks } from './ownership.ts';
import { type Curation, moveMarks, planCuration } from './plan-curation.ts';
import { type Draft, planStructure } from './plan-structure.ts';
import { nothingWritten, observe, type Written } from './written.ts';

/** All that is wanted of an entity, with names already looked up in the catalog. */
export interface Goal {
  wanted: Wanted;
  curation: Curation;
  /** Our custom properties by their names in the catalog; undefined when they cannot be written now. */
  properties?: Record<string, string | number | null>;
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
  const [arrival] = goal.curation.luggage;
  const history = written.history.length > 0 ? written.history : (arrival?.history ?? []);
  const shaped = planStructure({ doc: held, written: { ...written, history } }, goal.wanted);
  const marksBefore = moveMarks(shaped.written.marks, shaped.moves);
  const curated = planCuration({ doc: shaped.doc, written: { ...shaped.written, marks: marksBefore } }, goal.curation);
  const final = held.extensionHidden ? curated : planProperties(curated, goal);
  return {
    doc: final.doc,
    written: {
      ...final.written,
      retiredFor: undefined,
      movedTo: undefined,
      commit: existence?.state === 'exists' ? existence.commit : undefined,
    },
    moves: shaped.moves,
    marksBefore,
    problems: curated.problems,
  };
}

/** What a new entity should be. Domains and people's values come in the patch after: a create takes them otherwise. */
export function planCreate(entity: EntityName, goal: Goal): Target {
  const borrowed = goal.curation.luggage.find((luggage) => luggage.columns?.length)?.columns;
  const seeded = borrowed !== undefined && goal.wanted.structure?.source !== 'storage';
  const doc = withColumns<Partial<Entity>>(entity.type, {}, seeded ? borrowed : []);
  const blank = { ...nothingWritten(entity, ''), created: true, ownsStructure: !seeded };
  const written = observe(entity, blank, { ...doc, id: '' } as Entity);
  const labels = { ...goal.curation.labels, domain: undefined, dataProducts: [] };
  return planUpdate({ ...goal, curation: { ...goal.curation, labels, luggage: [] } }, doc, written);
}

function planProperties({ doc, written }: Draft, { properties, curation }: Goal): Draft {
  if (!properties) return { doc, written };
  const carried = curation.luggage.map((luggage) => luggage.properties);
  const extension: Record<string, unknown> = Object.assign({}, ...carried, doc.extension);
  for (const name of unique([...written.properties, ...Object.keys(properties)])) {
    const value = properties[name] ?? null;
    if (value === null) delete extension[name];
    else extension[name] = value;
  }
  return { doc: { ...doc, extension }, written: { ...written, properties: Object.keys(properties) } };
}
