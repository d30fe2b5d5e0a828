import { parentOf } from '../../../events/openlineage.ts';
import { checkpoints } from '../../claims/checkpoint.ts';
import { MISDATED, problems } from '../../claims/problems.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { UUID } from '../../sources/openlineage/names.ts';
import { chunksOf } from '../../util/collections.ts';
import { receipts } from '../state/receipts.ts';
import type { Session } from '../state/session.ts';
import { daysAgo, forget } from './forget.ts';
import { horizonKey, parkedLineage, readHorizons } from './horizon.ts';

// The checkpoints that the lineage function writes for every run. Their keys are a stored format.
const RUN = 'lineage run ';
const ROOT = 'lineage root ';
const TIMESTAMP = 'lineage timestamp ';
const ORPHAN = 'lineage orphan ';
const GUESSED = 'lineage guessed ';

const HORIZONS_AT_ONCE = 500;

type Job = Parameters<typeof horizonKey>[0];

interface Run {
  id: string;
  job?: Job;
  root: { id: string; job: Job };
  last: number;
  state: string;
}

/**
 * Forgets an old run in two passes. The first advances its job's horizon, so that its events are skipped. The next
 * deletes its rows, which by then no event is using.
 */
export async function forgetRuns({ ledger, config: { retention } }: Session): Promise<void> {
  const [before, abandonedBefore] = [daysAgo(retention.runDays), daysAgo(retention.unfinishedRunDays)];
  const awaited = await runsOfParkedEvents(ledger);
  const keptRoots = new Set(awaited);
  const horizons = new Horizons(ledger);
  await forget(ledger, checkpoints, {
    prefix: RUN,
    before,
    async isOver({ key, state }) {
      const run = state as Run;
      const isOld = run.last < before && (run.state !== 'running' || run.last < abandonedBefore);
      const isOver = isOld && !awaited.has(run.id) && (await horizons.pass(jobsOf(key, run), run.last));
      if (!isOver) keptRoots.add(run.root.id);
      return isOver;
    },
  });
  await horizons.store();

  const forgottenRoots = new Set<string>();
  await forget(ledger, checkpoints, {
    prefix: ROOT,
    before,
    isOver({ key }) {
      const rootId = key.slice(ROOT.length, key.indexOf(' ["job"'));
      if (!keptRoots.has(rootId)) forgottenRoots.add(rootId);
      return !keptRoots.has(rootId);
    },
  });
  // A run that still sends events rewrites its root's row, but not its timestamp or receipt, which may be old.
  const isGone = async (rootId: unknown): Promise<boolean> => {
    if (typeof rootId !== 'string' || keptRoots.has(rootId)) return false;
    if (forgottenRoots.has(rootId)) return true;
    for await (const _ of ledger.scan(checkpoints, `${ROOT}${rootId} `)) return false;
    return true;
  };
  await forget(ledger, checkpoints, { prefix: TIMESTAMP, before, isOver: ({ state }) => isGone(state) });
  await forget(ledger, checkpoints, { prefix: ORPHAN, before });
  await forget(ledger, checkpoints, { prefix: GUESSED, before });
  await forget(ledger, problems, { prefix: MISDATED, before: daysAgo(retention.invalidDays) });
  await forget(ledger, receipts, { before, isOver: ({ key }) => isGone(/^\S+ run (.*)$/s.exec(key)?.[1]) });
}

/** The runs of parked events, with their parents and roots. They are kept, so that a retry finds them unchanged. */
async function runsOfParkedEvents(ledger: Ledger): Promise<Set<string | undefined>> {
  const ids = new Set<string | undefined>();
  for await (const event of parkedLineage(ledger)) {
    const parent = parentOf(event);
    for (const run of [event.run, parent?.run, parent?.root?.run]) ids.add(run?.runId);
  }
  return ids;
}

/** The run's root job and its own: once the run is forgotten, a late event may no longer lead to the root. */
function jobsOf(key: string, { id, job, root }: Run): Job[] {
  if (job) return [root.job, job];
  const own = key.slice(`${RUN}${id} `.length);
  // The key ends in the namespace, unless the id is a UUID.
  return [root.job.name, UUID.test(id) ? own : own.slice(0, own.lastIndexOf(' '))].map((name) => ({ name }));
}

/** The horizons as this pass found them, and where it will leave them. */
class Horizons {
  private readonly found: Map<string, number> = new Map();
  private readonly desired: Map<string, number> = new Map();

  constructor(private readonly ledger: Ledger) {}

  /** Returns whether these jobs' horizons had already reached `time`. `store` advances those that had not. */
  async pass(jobs: Job[], time: number): Promise<boolean> {
    const keys = jobs.map(horizonKey);
    const unread = keys.filter((key) => !this.found.has(key));
    const read = await readHorizons(this.ledger, unread);
    for (const key of unread) this.found.set(key, read.get(key) ?? -Infinity);
    const short = keys.filter((key) => (this.found.get(key) as number) < time);
    for (const key of short) this.desired.set(key, Math.max(time, this.desired.get(key) ?? time));
    return short.length === 0;
  }

  async store(): Promise<void> {
    for (const some of chunksOf([...this.desired], HORIZONS_AT_ONCE)) {
      await this.ledger.commit(some.map(([key, state]) => checkpoints.put({ key, state })));
    }
  }
}
