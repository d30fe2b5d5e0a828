import { OWN_PRODUCER } from '../../events/notices.ts';
import type { LineageEvent } from '../../events/openlineage.ts';
import { checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Clients, Context } from '../../shared/function.ts';
import { CachingReader } from '../../shared/ledger/caching-reader.ts';
import { excludedBy } from '../../shared/resolver/exclusions.ts';
import { coveringJob } from '../../shared/resolver/selection.ts';
import { identify } from '../../shared/sources/openlineage/identify.ts';
import { uniqueBy } from '../../shared/util/collections.ts';
import { yieldToUrgent } from '../../shared/util/event-loop.ts';
import { jobsIn, orphanCheckpoint, placeOrphans, rootOf, runOf, statedRoot, withOrphans } from './ancestry.ts';
import { dated, listWrongDates, outdatedGuesses } from './dates/dating.ts';
import { hasFutureDates, repairFutureDates } from './dates/future-dates.ts';
import { redate } from './dates/redate.ts';
import { withCasesById } from './event/assertions.ts';
import { mayRename } from './event/renames.ts';
import { type Root, type Run, type RunRef, runKey } from './event/run.ts';
import { skipsAsTooOld } from './event/too-old.ts';
import { noteUnreadableFacets, withoutDoubtfulRewrites } from './event/unreadable.ts';
import { findingsOf } from './findings.ts';
import { afterRename } from './history/findings.ts';
import { pipelineOf, pipelineScope } from './pipeline/pipeline.ts';
import { readsAfter, readsToFold } from './read-ahead.ts';
import { reparent, rootsAgain } from './reparent.ts';

interface Placed {
  event: LineageEvent;
  own: RunRef;
  root: Root;
  pipeline: Dataset | undefined;
  subject: string;
  /** The event is applied on its own, since its outcome depends on earlier events having reached the catalog. */
  standsAlone: boolean;
}

/** `event` has its effective time. `wrongDate` is a misdated event's stated time, set only on its first arrival. */
type Folded = Placed & { findings: Findings; run: Run; wrongDate?: number; gainsParent: boolean };

type Turn = Findings & { folded?: Folded[]; renamed?: Dataset[]; isMisdated?: true };

/**
 * Applies the leading events of one root job in one transaction and one catalog visit, so a queued START and COMPLETE
 * cost one write. Returns how many events it consumed: 0 if stored times had to be corrected first.
 */
export async function applyFirst(events: [LineageEvent, ...LineageEvent[]], context: Context): Promise<number> {
  const [{ clients }, [head]] = [context, events];
  // The root that an event states is nearly always the real one, which is checked under its lock.
  const stated = statedRoot(clients, head);
  const taken = stated ? await applyUnder(placeUnder(clients, head, stated), events, context) : 0;
  return taken || applyUnder(await place(clients, head), events, context);
}

async function applyUnder(first: Placed, queued: LineageEvent[], context: Context): Promise<number> {
  const events = first.standsAlone ? [first.event] : queued;
  let taken = 0;
  const find = async (): Promise<Turn> => {
    const ledger = new CachingReader(context.clients.ledger);
    const clients = { ...context.clients, ledger };
    const folded: Folded[] = [];
    const stated = new Map<Dataset, string>();
    if (await hasFutureDates(ledger, first.pipeline)) return { isMisdated: true };
    for (const event of events) {
      // Place even the first event again: its root may have gained a parent while we waited for the lock.
      const placed = await place(clients, event);
      if (placed.subject !== first.subject || (taken > 0 && placed.standsAlone)) break;
      const outdated = await outdatedGuesses(ledger, placed);
      if (outdated && taken > 0) break;
      if (outdated) return redate(context.clients, placed.pipeline, outdated);
      taken++;
      await yieldToUrgent();
      const one = await fold(placed, { ...context, clients }, stated);
      for (const checkpoint of one?.findings.checkpoints ?? []) ledger.assume(checkpoints, checkpoint);
      if (one) folded.push(one);
    }
    const all = united(folded.map(({ findings }) => findings));
    return {
      ...all,
      records: await withCasesById(ledger, all.records ?? []),
      folded,
      renamed: folded.flatMap(({ run }) => run.renamed),
      readsNext: readsAfter(folded),
    };
  };
  const expected = readsToFold(context.clients, events, first);
  const { folded = [], renamed = [], isMisdated } = await context.engine.apply(first.subject, find, expected);
  if (isMisdated) await repairFutureDates(context);

  await listWrongDates(context, folded);
  await noteUnreadableFacets(context, folded);
  for (const dataset of new Set(renamed)) await afterRename(context, dataset, first.pipeline);
  for (const { event } of await rootsAgain(
    context,
    folded.filter(({ gainsParent }) => gainsParent),
  ))
    await applyFirst([event], context);
  await reparent(
    context,
    folded.flatMap(({ event, own }) => (event.run ? [own] : [])),
  );
  // A provisional root's own event may have been applied by another worker just now.
  const runs = folded.flatMap(({ event, own, root }) => [
    ...(event.run ? [own] : []),
    ...(root.provisional ? [root] : []),
  ]);
  for (const run of await withOrphans(context.clients, runs)) await placeOrphans(context, run);
  return taken;
}

async function place(clients: Clients, event: LineageEvent): Promise<Placed> {
  return placeUnder(clients, event, await rootOf(clients, event, runOf(clients, event)));
}

function placeUnder(clients: Clients, event: LineageEvent, root: Root): Placed {
  const own = runOf(clients, event);
  const pipeline = event.job && pipelineOf(root);
  const subject = pipeline
    ? pipelineScope(pipeline)
    : `lineage dataset ${event.dataset && identify(clients.config, event.dataset)?.dataset}`;
  return { event, own, root, pipeline, subject, standsAlone: root.provisional === true || mayRename(event) };
}

async function fold(placed: Placed, context: Context, stated: Map<Dataset, string>): Promise<Folded | undefined> {
  const { event, own, root } = placed;
  // Skip our own dataset events, which can come back through a file or a backfill.
  if ('producer' in event && event.producer === OWN_PRODUCER) return undefined;
  const pattern = [...jobsIn(event), ...(event.job ? [root.job] : [])]
    .map((job) => coveringJob(context.clients.config.exclude, job))
    .find(Boolean);
  if (pattern) {
    context.exclude(`the job ${own.job.name}`, excludedBy(pattern));
    return undefined;
  }
  const { event: timed, wrongDate, notes } = await dated(context.clients, placed);
  if (await skipsAsTooOld(context, timed, [own.job, root.job])) return undefined;
  const before = event.run && (await readCheckpoint<Run>(context.clients.ledger, runKey(own)));
  const { run, ...found } = await findingsOf(context, withoutDoubtfulRewrites(timed), own, root, stated);
  const checkpoints = [...(found.checkpoints ?? []), ...orphanCheckpoint(timed, run), ...notes(run)];
  const gainsParent = event.run !== undefined && run.root.id !== own.id && (before?.root.id ?? own.id) === own.id;
  return { ...placed, event: timed, wrongDate, gainsParent, run, findings: { ...found, checkpoints } };
}

/**
 * Keeps the last claim per scope and checkpoint per key, as each includes the earlier ones. Among stamped claims, the
 * newest stamp wins instead.
 */
function united(all: Findings[]): Findings {
  const newestFirst = all.toReversed();
  const claims = newestFirst.flatMap(({ claims = [] }) => claims);
  const stamped = claims.filter(({ stamp }) => stamp !== undefined);
  const stated = claims.filter(({ stamp }) => stamp === undefined);
  const newest = new Map<string, number>();
  for (const { scope, stamp = 0 } of stamped) newest.set(scope, Math.max(stamp, newest.get(scope) ?? stamp));
  return {
    claims: [
      ...uniqueBy(stated, ({ scope }) => scope),
      ...stamped.filter(({ scope, stamp }) => stamp === newest.get(scope)),
    ],
    checkpoints: uniqueBy(
      newestFirst.flatMap(({ checkpoints = [] }) => checkpoints.toReversed()),
      ({ key }) => key,
    ),
    records: all.flatMap(({ records = [] }) => records),
    routine: true,
  };
}
