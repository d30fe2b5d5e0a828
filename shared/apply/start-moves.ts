import { type Edge, type EdgeEnd, type EntityName, entityKey } from '../catalog/entities.ts';
import { baseOf, type Dataset, parseDataset } from '../claims/dataset.ts';
import { gather } from '../claims/gather.ts';
import { existenceOf } from '../claims/merge.ts';
import { claimsMentioning } from '../claims/store.ts';
import { groupBy, sameJson } from '../collections.ts';
import type { Lock } from '../ledger/ledger.ts';
import type { Write } from '../ledger/store.ts';
import { type Binding, bindings } from '../resolver/binding.ts';
import { look } from './finish.ts';
import { originOf, pack } from './luggage.ts';
import { mappingsOf } from './mappings.ts';
import { type CarriedEdge, type Move, moveKey, moves } from './move.ts';
import { othersEdges } from './others-edges.ts';
import type { Session } from './session.ts';
import { endOf, type Present, writtenEntities } from './written.ts';

/** A dataset that leaves one entity for another. */
export interface Departure {
  from: Binding;
  to: Binding;
  /** It is the table that was renamed away, whatever has the name now. */
  renamed: boolean;
}

interface Hop {
  from: EntityName;
  to: EntityName;
  origin: Present | undefined;
  /** The table may come back to where it was, so its old edges stay there too. */
  copy: boolean;
  /** What people wrote stays good for the name's next table, as when a job swaps a fresh one in every night. */
  lasting: boolean;
}

/** The writes that note what moves with these datasets. Every entity concerned must be locked. */
export async function startMoves(session: Session, lock: Lock, departures: Departure[]): Promise<Write[]> {
  const hops: Hop[] = [];
  for (const group of groupBy(departures, ({ from }) => entityKey(from.entity)).values()) {
    const hop = await hopFor(session, lock, group);
    if (hop) hops.push(hop);
  }
  return hopWrites(session, hops);
}

/** The same for a duplicate, which no dataset leads to. Both entities must be locked. */
export function startMerge(session: Session, origin: Present, to: EntityName): Promise<Write[]> {
  return hopWrites(session, [{ from: origin.written.entity, to, origin, copy: false, lasting: false }]);
}

async function hopWrites(session: Session, hops: Hop[]): Promise<Write[]> {
  const writes: Write[] = [];
  const started: Move[] = [];
  const detach: Move['detach'] = [];
  for (const hop of hops) {
    const { from, to, origin, copy, lasting } = hop;
    writes.push(...(await redirected(session, hop, hops)));
    if (!origin) continue;
    const { held, written } = origin;
    const edges =
      (written.live ? await session.catalog.edgesOf(endOf(written), 'both') : written.edgesWhenRetired?.all) ?? [];
    const others = written.live ? await othersEdges(session.ledger, edges) : (written.edgesWhenRetired?.others ?? []);
    if (!copy) detach.push(...edges.map((edge) => ({ from: edge.from, to: edge.to })));
    const luggage = pack(held, written, to.type);
    const outdated = !lasting || hops.some((other) => entityKey(other.to) === entityKey(from));
    const leftBehind = { slots: luggage.slots, properties: luggage.properties, outdated };
    writes.push(
      ...(await outdatedByReturn(session, hop, hops)),
      writtenEntities.put({ ...written, movedTo: to, leftBehind }),
    );
    const carried = others.map((edge) => carriedEdge(edge, hops));
    started.push({ from, to, luggage, origin: originOf(written), edges: carried, detach: [], leader: '' });
  }
  const [leader] = started;
  const led = started.map((move) => ({
    ...move,
    leader: moveKey(leader ?? move),
    detach: move === leader ? detach : [],
  }));
  return [...writes, ...led.map((move) => moves.put(move))];
}

/** Undefined when these datasets leave an entity and take nothing along. */
async function hopFor(session: Session, lock: Lock, group: [Departure, ...Departure[]]): Promise<Hop | undefined> {
  const { from, to, renamed } = group.find((departure) => departure.renamed) ?? group[0];
  const leaving = group.map((departure) => departure.to.dataset);
  if (!renamed && !(await isLeftEmpty(session, from.entity, leaving))) return undefined;
  const origin = await look(session, lock, from.entity);
  // One rename is often reported twice, a moment apart.
  if (renamed && origin?.written.retired && sameJson(origin.written.movedTo, to.entity)) return undefined;
  const copy = to.evidence === 'moved';
  // A connector's table that we took for ours by a mere convention is another table, and stays.
  const guessed = !copy && group.every((departure) => departure.from.evidence === 'convention');
  if (origin && !origin.written.created && guessed) return undefined;
  const renames = renamed ? await claimsMentioning(session.ledger, 'renamed', [baseOf(to.dataset)]) : [];
  const byRun = renamed && renames.every((claim) => claim.source !== 'storage');
  return { from: from.entity, to: to.entity, origin, copy, lasting: copy || byRun };
}

/** What was still on its way to the old entity goes on to the new one. */
async function redirected({ ledger }: Session, { from, to }: Hop, hops: Hop[]): Promise<Write[]> {
  return (await ledger.inGroups(moves, [entityKey(from)])).flatMap((earlier) => {
    const edges = earlier.edges.map((edge) => ({ ...edge, from: onward(edge.from, hops), to: onward(edge.to, hops) }));
    const leader = earlier.detach.length > 0 ? moveKey({ ...earlier, to }) : earlier.leader;
    return [moves.remove(earlier), moves.put({ ...earlier, to, edges, leader })];
  });
}

/** A table that returns to its old name brings newer curation than it left there. */
async function outdatedByReturn({ ledger }: Session, { from, to }: Hop, hops: Hop[]): Promise<Write[]> {
  if (hops.some((hop) => entityKey(hop.from) === entityKey(to))) return [];
  const home = await ledger.get(writtenEntities, entityKey(to));
  if (!home?.leftBehind || !sameJson(home.movedTo, from)) return [];
  return [writtenEntities.put({ ...home, leftBehind: { ...home.leftBehind, outdated: true } })];
}

/** Curation goes along only when no table stays behind under the old name. */
async function isLeftEmpty({ ledger }: Session, entity: EntityName, leaving: Dataset[]): Promise<boolean> {
  const bound = await ledger.inGroups(bindings, [entityKey(entity)]);
  const staying = bound.map((binding) => binding.dataset).filter((dataset) => !leaving.includes(dataset));
  const existence = existenceOf(await gather(ledger, staying));
  if (existence?.state !== 'gone') return !existence;
  // A folder that a dropped table's successor reuses takes nothing along. A table that is renamed again does.
  return existence.source === 'storage' || leaving.some((dataset) => parseDataset(dataset).kind === 'former');
}

function carriedEdge(edge: Edge, hops: Hop[]): CarriedEdge {
  const { source, sqlQuery, description, pipeline } = edge.details;
  const details = { source, sqlQuery, description, pipeline: pipeline && { id: pipeline.id, type: pipeline.type } };
  return { from: onward(edge.from, hops), to: onward(edge.to, hops), details, mappings: mappingsOf(edge) };
}

function onward(end: CarriedEdge['from'] | EdgeEnd, hops: Hop[]): CarriedEdge['from'] {
  return hops.find((hop) => entityKey(hop.from) === entityKey(end))?.to ?? end;
}
