import { createEvent } from '../../events/envelope.ts';
import { type LineageEvent, OPENLINEAGE_RECEIVED, parentOf } from '../../events/openlineage.ts';
import type { Identifier } from '../../events/openlineage-facets.ts';
import type { Findings } from '../../shared/apply/engine.ts';
import { type Checkpoint, checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import { digest, groupBy, unique, uniqueBy } from '../../shared/collections.ts';
import type { Clients, Context } from '../../shared/function.ts';
import { steadyJob } from '../../shared/openlineage/steady-job.ts';
import { withoutRoot } from './history.ts';
import { historyFindings } from './history-findings.ts';
import { pipelineOf, pipelineScope } from './job-findings.ts';
import type { Pipeline } from './pipeline.ts';
import { type Root, type Run, type RunRef, runKey } from './run.ts';
import { rootRunKey } from './status-findings.ts';

/** An event whose root is provisional. It is kept until that root's own event shows whether it is one. */
interface Orphan {
  event: LineageEvent;
  root: Root;
  touched: Run['touched'];
}

/** An event with no run stands for one of its own, at its time. */
export function runOf({ config }: Clients, event: LineageEvent): RunRef {
  const job = event.job ? steadyJob(config, event.job) : { namespace: '', name: '' };
  return { id: event.run?.runId ?? `static ${event.eventTime}`, job };
}

/** The event's `root` facet if it has one. Older producers name only the parent, whose root we may know. */
export async function rootOf({ config, ledger }: Clients, event: LineageEvent, own: RunRef): Promise<Root> {
  const refTo = ({ run, job }: { run: { runId: string }; job: Identifier }): RunRef => ({
    id: run.runId,
    job: steadyJob(config, job),
  });
  const parent = parentOf(event);
  if (parent?.root) return refTo(parent.root);
  const known = event.run && (await readCheckpoint<Run>(ledger, runKey(parent ? refTo(parent) : own)))?.root;
  if (!parent) return known ?? own;
  // The root that the parent noted may have been heard from since.
  const above = known?.provisional && (await readCheckpoint<Run>(ledger, runKey(known)))?.root;
  return above || (known ?? { ...refTo(parent), provisional: true });
}

export function orphanCheckpoint(event: LineageEvent, { root, touched }: Run): Checkpoint<Orphan>[] {
  return root.provisional ? [{ key: orphanPrefix(root) + digest(event), state: { event, root, touched } }] : [];
}

/** Those of these runs that events may be waiting for. Most jobs have none, which one read shows. */
export async function withOrphans({ ledger }: Clients, runs: RunRef[]): Promise<RunRef[]> {
  const found: RunRef[] = [];
  for (const own of groupBy(uniqueBy(runs, runKey), ({ job }) => job.name).values()) {
    if (!(await ledger.scan(checkpoints, jobPrefix(own[0])).next()).done) found.push(...own);
  }
  return found;
}

/** Once a provisional root has spoken, the events below it either stay where they are or go to its root. */
export async function placeOrphans({ clients, engine, emit }: Context, provisional: RunRef): Promise<void> {
  const run = await readCheckpoint<Run>(clients.ledger, runKey(provisional));
  if (!run) return;
  const orphans: Checkpoint<Orphan>[] = [];
  for await (const orphan of clients.ledger.scan(checkpoints, orphanPrefix(provisional)))
    orphans.push(orphan as Checkpoint<Orphan>);
  const root = orphans[0]?.state.root;
  if (!root) return;
  const isRoot = runKey(run.root) === runKey(root);
  for (const { state } of isRoot ? [] : orphans) {
    await emit(
      createEvent({
        type: OPENLINEAGE_RECEIVED,
        source: '/lakeline/lineage',
        key: run.root.job.name,
        data: state.event,
      }),
    );
  }
  await engine.apply(pipelineScope(pipelineOf(root)), async () => {
    const undone = isRoot ? {} : await withdrawal(clients, root, unique(orphans.flatMap(({ state }) => state.touched)));
    return {
      ...undone,
      checkpoints: [...(undone.checkpoints ?? []), ...orphans.map(({ key }) => ({ key, state: undefined }))],
    };
  });
}

/** Takes back what was claimed in the name of a job that was no root. */
async function withdrawal(clients: Clients, root: Root, touched: Run['touched']): Promise<Findings> {
  const pipeline = pipelineOf(root);
  const scope = pipelineScope(pipeline);
  const found = await historyFindings(clients, pipeline, touched, (history) => withoutRoot(history, root.id));
  found.checkpoints.push({ key: rootRunKey(pipeline, root.id), state: undefined });
  if ((await readCheckpoint<Pipeline>(clients.ledger, scope))?.confirmed) return found;
  if (await hasOtherOrphans(clients, root)) return found;
  return {
    claims: [...found.claims, { scope, source: 'openlineage', facts: [] }],
    checkpoints: [...found.checkpoints, { key: scope, state: undefined }],
  };
}

/** Whether another run of the job still stands in for a root. */
async function hasOtherOrphans({ ledger }: Clients, root: Root): Promise<boolean> {
  for await (const { key } of ledger.scan(checkpoints, jobPrefix(root))) {
    if (!key.startsWith(orphanPrefix(root))) return true;
  }
  return false;
}

function jobPrefix({ job }: RunRef): string {
  return `lineage orphan ${digest(job.name)} `;
}

function orphanPrefix(root: RunRef): string {
  return `${jobPrefix(root)}${digest(runKey(root))} `;
}
