import type { Observed } from '../../catalog/catalog.ts';
import { type ColumnMoves, indexColumns, keyOfSuffix, moved } from '../../catalog/columns/column-index.ts';
import { signatureOf } from '../../catalog/columns/equivalence.ts';
import { columnsOf, type Edge, type Entity, entityKey } from '../../catalog/entities.ts';
import type { Config } from '../../config/schema.ts';
import { Collection } from '../../ledger/collection.ts';
import type { LastApplied } from '../../ownership/last-applied.ts';
import { type Mapping, mappingsOf, type SavedEdge } from '../../ownership/mappings.ts';
import { observe, withDescendants } from '../../ownership/observe.ts';
import { confirming, type Marks } from '../../ownership/ownership.ts';
import { partsOf, readSlots, type Slot } from '../../ownership/slots.ts';
import { digest, memoized, sameJson, unique } from '../../util/collections.ts';
import { each, type Steps } from '../../util/event-loop.ts';
import type { Notice } from '../state/outbox.ts';
import { areUnchanged, type ChangedValue, changedValues } from './changed-values.ts';
import { idsShown } from './column-ids.ts';
import type { Target } from './entity.ts';

export type SchemaTable = Pick<Entity, 'id' | 'fullyQualifiedName' | 'deleted'>;

/** Digests that tell the entity before a write from the entity after it. */
interface Outline {
  properties: string;
  columns: string;
}

/**
 * A write, stored before it is sent, with whatever the server is about to destroy. Whoever next locks
 * the entity finishes it first.
 */
export interface Plan {
  action: 'create' | 'update' | 'delete' | 'restore';
  /** The entity's last applied state once the write has landed. The field's name is a stored format. */
  written: LastApplied;
  marksBefore: Marks;
  /** `values` is set when the outline stays the same. */
  update?: { updatedAt: number; before: Outline; after: Outline; values?: ChangedValue[] };
  /** Curation of renamed, retyped and re-added columns, which the server may drop or hand to a namesake. */
  curation: { slot: Slot; before?: string; after?: string }[];
  /** The entity's new description, which the server may rewrite. */
  description?: string;
  edges: SavedEdge[];
  /** The dropped tables of a schema that is being restored. */
  dropped?: SchemaTable[];
  /** What to announce once the write has landed. */
  notices?: Notice[];
}

export const plans: Collection<Plan> = new Collection<Plan>('plans', (plan) => entityKey(plan.written.entity));

export function simplePlan(action: Plan['action'], lastApplied: LastApplied): Plan {
  return {
    action,
    written: lastApplied,
    marksBefore: action === 'create' ? {} : lastApplied.marks,
    curation: [],
    edges: [],
  };
}

export function* updatePlan(observed: Entity, before: LastApplied, target: Target, edges: Edge[]): Steps<Plan> {
  const { lastApplied, moves } = target;
  const followOwn = memoized((suffix: string): string | undefined => {
    const key = moved(keyOfSuffix(suffix, before.columns), moves);
    return key === null ? undefined : lastApplied.columns[key]?.suffix;
  });
  const follow = (suffix: string, edgeEnd: string): string | undefined =>
    edgeEnd === observed.id ? followOwn(suffix) : suffix;
  const outlines = { before: outlineOf(lastApplied, observed), after: outlineOf(lastApplied, target.doc) };
  yield;
  const isSameOutline = sameJson(outlines.before, outlines.after);
  const values = isSameOutline ? changedValues(lastApplied.entity.type, observed, target.doc) : undefined;
  const update = { updatedAt: observed.updatedAt, ...outlines, values };
  yield;
  const curation = curationAtRisk(observed, before, target);
  const saved: SavedEdge[] = [];
  for (const edge of edges) {
    yield;
    const mappings: Mapping[] = [];
    yield* each(mappingsOf(edge), (mapping) => {
      const [from, to] = [follow(mapping.from, edge.from.id), follow(mapping.to, edge.to.id)];
      if (from && to) mappings.push({ from, to, function: mapping.function });
    });
    saved.push({ edge, mappings });
  }
  const description = target.doc.description === observed.description ? undefined : target.doc.description;
  return {
    action: 'update',
    written: lastApplied,
    marksBefore: target.marksBefore,
    update,
    curation,
    description,
    edges: saved,
  };
}

/** Whether the write took effect, judged by the entity as it is now. */
export function landed(config: Config, { action, written: lastApplied, update }: Plan, observed: Observed): boolean {
  if (action === 'create') return true;
  if (observed.id !== lastApplied.id) return false;
  if (!update) return !!observed.deleted === (action === 'delete');
  if (observed.updatedAt === update.updatedAt) return false;
  const now = outlineOf(lastApplied, observed);
  // No connector writes our properties, so they are the surer sign.
  if (update.before.properties !== update.after.properties) return now.properties !== update.before.properties;
  if (update.before.columns !== update.after.columns) return now.columns !== update.before.columns;
  // The change may be a person's, which made ours fail.
  if (areUnchanged(lastApplied.entity.type, observed, update.values ?? [])) return false;
  // Column ids that are wrongly taken as written would swap columns.
  return observed.extensionHidden === true || idsShown(config, observed) === lastApplied.columnIds?.shown;
}

/** The last applied state after a plan has landed. */
export function* afterPlan(plan: Plan, observed: Entity): Steps<LastApplied> {
  const { entity } = plan.written;
  const shown = readSlots(entity.type, observed);
  yield;
  const marks = yield* confirming(plan.marksBefore, plan.written.marks, shown);
  return observe(entity, { ...plan.written, id: observed.id, marks }, observed);
}

function outlineOf({ entity, properties }: LastApplied, doc: Partial<Entity>): Outline {
  const columns = indexColumns(columnsOf(entity.type, doc)).map(({ suffix, column }) => [suffix, signatureOf(column)]);
  return { properties: digest(properties.map((name) => doc.extension?.[name])), columns: digest(columns) };
}

function curationAtRisk(observed: Entity, before: LastApplied, { doc, lastApplied, moves }: Target): Plan['curation'] {
  const columns = new Set(
    withDescendants(unsettledColumns(before, lastApplied, moves), Object.keys(lastApplied.columns)),
  );
  const [old, current] = [readSlots(lastApplied.entity.type, observed), readSlots(lastApplied.entity.type, doc)];
  const isAtRisk = (slot: Slot): boolean => {
    const { column, field } = partsOf(slot);
    // The server stores custom properties only for a column that it already has, spelled exactly so.
    const isNew = field === 'extension' && before.columns[column]?.suffix !== lastApplied.columns[column]?.suffix;
    return isNew || columns.has(column);
  };
  return unique([...Object.keys(old), ...Object.keys(current)])
    .filter(isAtRisk)
    .map((slot) => ({ slot, before: old[slot], after: current[slot] }));
}

/** The columns that are renamed, retyped or dropped. */
export function unsettledColumns(before: LastApplied, after: LastApplied, moves: ColumnMoves): string[] {
  const retyped = Object.keys(before.columns).filter(
    (key) => before.columns[key]?.signature !== after.columns[key]?.signature,
  );
  return [...retyped, ...Object.keys(moves), ...Object.values(moves).filter((key) => key !== null)];
}
