import { createEvent } from '../../events/envelope.ts';
import { type LineageEvent, OPENLINEAGE_RECEIVED, parentOf } from '../../events/openlineage.ts';
import type { Identifier } from '../../events/openlineage-facets.ts';
import { type Checkpoint, checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Clients, Context } from '../../shared/function.ts';
import { steadyJob } from '../../shared/sources/openlineage/names.ts';
import { digest, groupBy, unique, uniqueBy } from '../../shared/util/collections.ts';
import { type Root, type Run, type RunRef, runKey } from './event/run.ts';
import { pipelineOf, pipelineScope } from './pipeline/pipeline.ts';
import { carryUp, withdrawRoot } from './reparent.ts';

/** An event whose root is provisional. Kept until an event of that run shows whether it really is a root. */
interface Orphan {
  event: LineageEvent;
  root: Root;
  touched: Run['touched'];
}

/** The event's run. An event without a run gets a synthetic run, identified by the event's time. */
export function runOf({ config }: Clients, event: LineageEvent): RunRef {
  const job = event.job ? steadyJob(config, event.job) : { namespace: '', name: '' };
  return { id: event.run?.runId ?? `static ${event.eventTime}`, job };
}

function refTo({ config }: Clients, { run, job }: { run: { runId: string }; job: Identifier }): RunRef {
  return { id: run.runId, job: steadyJob(config, job) };
}

/** The root by the event alone. Undefined if it names only a parent. */
export function statedRoot(clients: Clients, event: LineageEvent): Root | undefined {
  const parent = parentOf(event);
  return parent ? parent.root && refTo(clients, parent.root) : runOf(clients, event);
}

/** The event's `root` facet if it has one. Older producers name only the parent, whose root we may know. */
export async function rootOf(clients: Clients, event: LineageEvent, own: RunRef): Promise<Root> {
  const { ledger } = clients;
  const parent = parentOf(event);
  const stated = parent?.root && refTo(clients, parent.root);
  const known =
    stated ?? (event.run && (await readCheckpoint<Run>(ledger, runKey(parent ? refTo(clients, parent) : own)))?.root);
  if (!known) return parent ? { ...refTo(clients, parent), provisional: true } : own;
  // That root may have sent an event since, which named a parent of its own.
  const above = known.id === own.id ? undefined : (await readCheckpoint<Run>(ledger, runKey(known)))?.root;
  return above && (!stated || above.id !== known.id) ? above : known;
}

/** The event's own job, parent job and root job, as the event spells them. */
export function jobsIn(event: LineageEvent): Identifier[] {
  const parent = parentOf(event);
  return [event.job, parent?.job, parent?.root?.job].filter((job) => job !== undefined);
}

export function orphanCheckpoint(event: LineageEvent, { root, touched }: Run): Checkpoint<Orphan>[] {
  return root.provisional ? [{ key: orphanPrefix(root) + digest(event), state: { event, root, touched } }] : [];
}

/** The runs whose job has orphans. Most jobs have none, which one read per job shows. */
export async function withOrphans({ ledger }: Clients, runs: RunRef[]): Promise<RunRef[]> {
  const found: RunRef[] = [];
  for (const own of groupBy(uniqueBy(runs, runKey), ({ job }) => job.name).values()) {
    if (!(await ledger.scan(checkpoints, jobPrefix(own[0])).next()).done) found.push(...own);
  }
  return found;
}

/** Once a provisional root has sent an event, its orphans stay if it is a root, and else move to its real root. */
export async function placeOrphans(context: Context, provisional: RunRef): Promise<void> {
  const { clients, engine, emit } = context;
  const run = await readCheckpoint<Run>(clients.ledger, runKey(provisional));
  if (!run) return;
  const orphans: Checkpoint<Orphan>[] = [];
  for await (const orphan of clients.ledger.scan(checkpoints, orphanPrefix(provisional)))
    orphans.push(orphan as Checkpoint<Orphan>);
  const root = orphans[0]?.state.root;
  if (!root) return;
  const keys = orphans.map(({ key }) => key);
  if (runKey(run.root) === runKey(root)) {
    const removed = keys.map((key) => ({ key, state: undefined }));
    await engine.apply(pipelineScope(pipelineOf(root)), async () => ({ checkpoints: removed }));
    return;
  }
  for (const { state } of orphans) {
    await emit(
      createEvent({
        type: OPENLINEAGE_RECEIVED,
        source: '/lakeline/lineage',
        key: run.root.job.name,
        data: state.event,
      }),
    );
  }
  await carryUp(context, root, run);
  const touched = unique(orphans.flatMap(({ state }) => state.touched));
  await withdrawRoot(context, root, touched, { orphans: keys, hasOthers: () => hasOtherOrphans(clients, root) });
}

/** Whether another run of the same job is still a provisional root. */
async function hasOtherOrphans({ ledger }: Clients, root: Root): Promise<boolean> {
  for await (const { key, state } of ledger.scan(checkpoints, jobPrefix(root))) {
    if (!key.startsWith(orphanPrefix(root)) && (state as Orphan).root.job.namespace === root.job.namespace) return true;
  }
  return false;
}

function jobPrefix({ job }: RunRef): string {
  return `lineage orphan ${digest(job.name)} `;
}

function orphanPrefix(root: RunRef): string {
  return `${jobPrefix(root)}${digest(runKey(root))} `;
}
