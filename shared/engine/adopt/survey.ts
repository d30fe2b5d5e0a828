import pMap from 'p-map';
import { url } from '../../catalog/api.ts';
import { type Edge, type Entity, entityKey } from '../../catalog/entities.ts';
import { appliedEdges, appliedEntities, edgeKey } from '../../ownership/last-applied.ts';
import type { Session } from '../state/session.ts';
import { edgeName, sendEdge } from '../write/send-edge.ts';
import { outcomeOf } from './adopt-entity.ts';
import { type AdoptedEdge, adoptedEdges, adoptedEntities, type Identified } from './adoption.ts';
import type { Feeder } from './feeder.ts';
import { adoptionOfEdge, sparedOn } from './feeder-edges.ts';
import type { Jobs } from './jobs.ts';
import { judge } from './judge.ts';

const PAGE_SIZE = 200;
const AT_ONCE = 8;

/** The entity types that runs write to. */
const TYPES = ['pipeline', 'table', 'container', 'topic'] as const;

/** One thing that is adopted, and what becomes of it by the claims so far. */
export interface Step {
  type: 'edge' | 'pipeline' | 'table';
  name: string;
  fate: 'kept' | 'retracted' | 'merged' | 'waits';
  details: string[];
}

export interface Survey {
  feeder: Feeder;
  jobs: Jobs;
  /** False for a dry run: nothing is stored or sent. */
  acts: boolean;
  note(step: Step): void;
  /** A table that may be a crawler's is only watched, in case it proves to be a duplicate. */
  noteDoubt(): void;
  progress(done: number, total: number): void;
}

/** Goes through the whole catalog, a page at a time, for what the feeder wrote and is not adopted yet. */
export async function survey(session: Session, task: Survey): Promise<void> {
  let done = 0;
  for (const type of TYPES) {
    const before = done;
    for (let after: string | undefined = ''; after !== undefined; ) {
      const page: { data: Entity[]; paging?: { after?: string; total?: number } } | undefined =
        await session.catalog.get(`/${type}s?limit=${PAGE_SIZE}${after && url`&after=${after}`}`);
      const visit = async (observed: Entity): Promise<void> => {
        if (type === 'table' || type === 'pipeline') await adoptEntity(session, task, type, observed);
        await adoptEdges(session, task, { type, fqn: observed.fullyQualifiedName, id: observed.id });
        task.progress(++done, Math.max(done, before + (page?.paging?.total ?? 0)));
      };
      await pMap(page?.data ?? [], visit, { concurrency: AT_ONCE });
      after = page?.paging?.after || undefined;
    }
  }
}

async function adoptEntity(
  session: Session,
  task: Survey,
  type: 'table' | 'pipeline',
  observed: Entity,
): Promise<void> {
  const { ledger } = session;
  const entity = { type, fqn: observed.fullyQualifiedName };
  const lastApplied = await ledger.get(appliedEntities, entityKey(entity));
  if (lastApplied?.id === observed.id && (lastApplied.created || lastApplied.movedTo)) return;
  if ((await adoptedEntities.get(ledger, entity))?.entity.id === observed.id) return;
  const adopted = await task.feeder.adoptionOf(type, observed);
  if (!adopted) return;
  const outcome = await outcomeOf(session, task.jobs, adopted);
  const details = outcome?.kind === 'merged' ? [`a duplicate of ${outcome.into.fqn}`] : [];
  if (adopted.doubtful && outcome?.kind !== 'merged') task.noteDoubt();
  else task.note({ type, name: entity.fqn, fate: outcome?.kind ?? 'waits', details });
  if (task.acts) await ledger.commit([adoptedEntities.write(entity, adopted)]);
}

async function adoptEdges(session: Session, task: Survey, to: Identified): Promise<void> {
  const { ledger } = session;
  const earlier = async (): Promise<AdoptedEdge[]> => {
    const stored = await adoptedEdges.get(ledger, to);
    return stored?.to.id === to.id ? stored.edges : [];
  };
  const shown = (await session.catalog.edgesOf(to, 'in')) ?? [];
  if (shown.length === 0) return;
  const known = new Set((await earlier()).map(({ from }) => from.id));
  const lastApplied = new Map((await ledger.inGroups(appliedEdges, [entityKey(to)])).map((one) => [edgeKey(one), one]));
  const fresh = new Map<AdoptedEdge, Edge>();
  for (const edge of shown.filter((one) => one.to.id === to.id && !known.has(one.from.id))) {
    const adopted = await adoptionOfEdge(task.feeder, edge, lastApplied.get(edgeKey(edge)));
    if (adopted && edge.from.id !== to.id) fresh.set(adopted, edge);
    else if (adopted && sparedOn(edge, adopted).length === 0) await retractLoop(session, task, edge);
  }
  if (fresh.size === 0) return;

  const verdicts = await judge(session, task.jobs, { to, edges: [...fresh.keys()] });
  for (const [adopted, edge] of fresh) {
    const verdict = verdicts.find((one) => one.edge === adopted);
    const spared = sparedOn(edge, adopted);
    task.note({
      type: 'edge',
      name: edgeName(edge),
      fate: !verdict ? 'waits' : verdict.stands || spared.length > 0 ? 'kept' : 'retracted',
      details: [
        ...(!verdict && adopted.drawnBy ? [`drawn by ${adopted.drawnBy}`] : []),
        ...(spared.length > 0 ? [`somebody else has edited it, so this stays: ${spared.join(', ')}`] : []),
      ],
    });
  }
  if (!task.acts) return;
  await ledger.withLocks([entityKey(to)], async (lock) => {
    const edges = new Map([...fresh.keys(), ...(await earlier())].map((edge) => [edge.from.id, edge]));
    await lock.commit([adoptedEdges.write(to, { to, edges: [...edges.values()] })]);
  });
}

/** No claim ever states an edge from a table to itself, so such an edge is retracted without waiting for a verdict. */
async function retractLoop(session: Session, task: Survey, edge: Edge): Promise<void> {
  task.note({ type: 'edge', name: edgeName(edge), fate: 'retracted', details: ['it leads from a table to itself'] });
  if (task.acts) await sendEdge(session, edge, undefined);
}
