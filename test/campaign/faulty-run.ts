import type { Json } from '../support/catalog.ts';
import { Backlog } from './backlog.ts';
import { Backups } from './backups.ts';
import { type Blow, Cluster, type Setting } from './cluster.ts';
import type { Step } from './steps.ts';

const SENDS_AT_ONCE = 32;
/** An event that is held back is overtaken by up to so many. */
const LONGEST_DELAY = 50;

/** Plays the steps against three workers while everything around them fails. Gives the faults, and the problems left. */
export async function faultyRun(
  setting: Setting,
  steps: Step[],
): Promise<{ faults: Record<string, number>; problems: Json[] }> {
  const { site, kafka, dice, watch } = setting;
  const cluster = new Cluster(setting);
  const backlog = new Backlog(kafka.brokers, site.name);
  const blows = blowsFor(steps.length, setting);
  let queued = 0;
  let isSending = true;
  /** When the count began that last found Kafka drained. */
  let drainedAt = 0;

  async function untilIdle(): Promise<void> {
    for (const since = Date.now(); drainedAt <= since; ) await watch.pause();
    while (!(await cluster.reconcile())) await watch.pause(1000);
  }
  const backups = new Backups(setting, cluster, untilIdle);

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
      const [step, blow] = [steps[turn], blows.get(turn)];
      if (step?.after) {
        const postponed = [...later].flatMap(([due, own]) => (due >= turn ? own : []));
        later.clear();
        await Promise.all([striking, ...sending, ...postponed.map((one) => cluster.send(one))]);
        await untilIdle();
        await backups.act(step.after);
      }
      const due = later.get(turn) ?? [];
      if (blow) {
        await striking;
        striking = cluster.strike(blow);
        striking.catch(() => {});
      }
      // The workers stay near the sender, or most commits would be coalesced and no drop ever seen.
      while (queued > 40 + steps.length / 50) await watch.pause();
      if (step) {
        await site.prepare(step);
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
      const size = await backlog.size();
      if (typeof size === 'number') queued = size;
      if (size === 0) drainedAt = countedAt;
      watch.note('in Kafka', typeof size === 'number' ? `${size}` : size.message);
      watch.note('writes', `${cluster.proxy.writes}`);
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
    return { faults: cluster.faults, problems: await cluster.problems() };
  } finally {
    await Promise.all([backlog.close(), cluster.stop()]);
  }
}

/** Evenly spread, in a seeded order. The shortest campaign has each kind once. */
function blowsFor(events: number, { dice }: Setting): Map<number, Blow> {
  const oneIn = (count: number, blow: Blow): Blow[] => Array(Math.ceil(events / count)).fill(blow);
  const blows = dice.shuffled([
    ...oneIn(1000, 'worker killed'),
    ...oneIn(5000, 'broker restart'),
    ...oneIn(3500, 'ledger restart'),
    ...oneIn(3500, 'catalog outage'),
  ]);
  return new Map(blows.map((blow, index) => [Math.floor((events * (index + 1)) / (blows.length + 1)), blow]));
}
