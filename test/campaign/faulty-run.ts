import type { Json } from '../support/catalog.ts';
import { Backups } from './backups.ts';
import { blowsFor } from './blows.ts';
import { Cluster } from './cluster.ts';
import type { Difference } from './facts.ts';
import type { Step } from './steps.ts';
import type { Setting } from './workers.ts';

const SENDS_AT_ONCE = 32;
/** An event that is held back is overtaken by up to so many. */
const LONGEST_DELAY = 50;
/** At least so many events follow the start of a blow before the next backup or restore. */
const EVENTS_PER_BLOW = 10;
const SLOW_PACE_MS = 250;

interface Result extends Pick<Cluster, 'faults' | 'exposed'> {
  unacknowledged: Difference[];
  problems: Json[];
}

/** Plays the steps against the workers while everything around them fails. */
export async function faultyRun(setting: Setting, steps: Step[]): Promise<Result> {
  const { mode, site, dice, watch, history } = setting;
  const cluster = new Cluster(setting);
  site.person.onEdit = (table) => history.write('person', 'PATCH', table);
  const blows = blowsFor(steps.length, setting);
  let queued = 0;
  let prepared = 0;
  let isSending = true;
  /** When the count began that last found no event waiting. */
  let drainedAt = 0;

  async function untilIdle(): Promise<void> {
    for (const since = Date.now(); drainedAt <= since; ) await watch.pause();
    while (!(await cluster.reconcile())) await watch.pause(1000);
  }
  const backups = new Backups(setting, cluster, untilIdle);

  async function prepareThrough(turn: number): Promise<void> {
    for (const step of steps.slice(prepared, turn + 1)) {
      while (cluster.blow === 'storage outage') await watch.pause();
      await site.prepare(step);
      history.step(prepared++, step);
    }
  }

  /** The workers stay near the sender, or most commits would be coalesced and no drop ever seen. */
  async function keepPace(): Promise<void> {
    const isAhead = () => queued > 40 + steps.length / 50;
    // Events keep coming all through an outage. Without a queue, the sender never waits for the workers.
    if (cluster.isInOutage || (mode === 'direct' && isAhead())) return watch.pause(SLOW_PACE_MS);
    while (isAhead()) await watch.pause();
  }

  async function sendAll(): Promise<void> {
    const sending = new Set<Promise<unknown>>();
    const later = new Map<number, Step[]>();
    const postpone = (step: Step, from: number, fault: string) => {
      const turn = from + 1 + dice.below(LONGEST_DELAY);
      later.set(turn, [...(later.get(turn) ?? []), step]);
      cluster.count(fault);
    };
    let striking = Promise.resolve();
    for (let turn = 0; turn < steps.length + LONGEST_DELAY; turn++) {
      const step = steps[turn];
      if (step?.after) {
        const postponed = [...later].flatMap(([due, own]) => (due >= turn ? own : []));
        later.clear();
        await Promise.all([striking, ...sending, ...postponed.map((one) => cluster.send(one))]);
        await untilIdle();
        history.note(`pause for ${step.after}`);
        await backups.act(step.after);
        history.note('end of the pause');
      }
      const due = later.get(turn) ?? [];
      const isPauseNear = steps.slice(turn + 1, turn + EVENTS_PER_BLOW).some(({ after }) => after);
      const blow = blows[0] && blows[0].turn <= turn && !isPauseNear && blows.shift()?.blow;
      if (blow) {
        await striking;
        // Writers cannot commit while storage is out, so the events of that time tell of commits just before.
        if (blow === 'storage outage') await prepareThrough(turn + EVENTS_PER_BLOW - 1);
        striking = cluster.strike(blow);
        striking.catch(() => {});
      }
      await keepPace();
      if (step) {
        await prepareThrough(turn);
        backups.sent(step);
        if (dice.oneIn(5)) postpone(step, turn, 'delayed event');
        else due.push(step);
        if (dice.oneIn(10)) postpone(step, turn, 'duplicated event');
        watch.note('faulty', `${turn + 1} sent`);
      }
      for (const one of due) {
        const sent: Promise<unknown> = cluster.send(one).then(() => sending.delete(sent));
        sent.catch(() => {});
        sending.add(sent);
      }
      while (sending.size >= SENDS_AT_ONCE) await Promise.race(sending);
    }
    await Promise.all([striking, ...sending]);
    isSending = false;
  }

  async function untilApplied(): Promise<void> {
    for (; ; await watch.pause(400)) {
      const [hadAll, countedAt] = [!isSending, Date.now()];
      const size = await cluster.waiting();
      if (typeof size === 'number') queued = size;
      if (size === 0) drainedAt = countedAt;
      watch.note('waiting', typeof size === 'number' ? `${size}` : size.message);
      watch.note('writes', `${cluster.proxy.writes}`);
      // A reassert that finds nothing to mend only reads.
      if (backups.isMending) watch.note('reads', `${cluster.proxy.reads}`);
      await site.person.editSome();
      if (hadAll && size === 0) return;
    }
  }

  try {
    await cluster.start();
    await Promise.all([sendAll(), untilApplied()]);
    cluster.proxy.isCalm = true;
    while (!(await cluster.reconcile())) await watch.pause(1000);
    await site.person.finish();
    const { faults, exposed, sender } = cluster;
    return { faults, exposed, unacknowledged: sender.unacknowledged, problems: await cluster.problems() };
  } finally {
    await cluster.stop();
  }
}
