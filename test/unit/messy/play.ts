// Plays a script of the fault campaign in one process: events come late and overlap, calls fail, and backups are restored.
import { setImmediate as tick } from 'node:timers/promises';
import { onTestFailed, onTestFinished } from 'vitest';
import type { Call, Transport } from '../../../shared/catalog/transport.ts';
import { Unavailable } from '../../../shared/util/errors.ts';
import { type Difference, differences } from '../../campaign/facts.ts';
import { History } from '../../campaign/history.ts';
import { Person } from '../../campaign/person.ts';
import type { Script } from '../../campaign/script.ts';
import { snapshotOf } from '../../campaign/snapshot.ts';
import type { Step } from '../../campaign/steps.ts';
import type { Dice } from '../lineage/histories.ts';
import { openSite, SITE } from './scripted-site.ts';

interface Conditions {
  atOnce: number;
  /** One call in so many is refused, and one reply to a write in so many is lost. Without it, no call fails. */
  failing?: { refused: number; lost: number };
  /** Late events are sent at one step in so many. */
  catchUp: number;
}

/** Returns where the catalog ends differently from the truth, and what the person found missing on the way. */
export async function play({ steps, truth }: Script, dice: Dice, { atOnce, failing, catchUp }: Conditions) {
  let isCalm = false;
  const lines: string[] = [];
  const history = new History((line) => lines.push(line));
  onTestFailed(({ task }) => console.error(`The history of ${task.fullTestName}\n${lines.join('\n')}`));
  const noted = async ({ send }: Transport, call: Call) => {
    const reply = await send(call);
    history.call('worker', call, reply);
    return reply;
  };
  const transport = (inner: Transport): Transport => ({
    close: inner.close,
    async send(call) {
      if (isCalm || !failing) return noted(inner, call);
      for (let ticks = dice.below(4); ticks > 0; ticks--) await tick();
      if (dice.oneIn(8)) await person.editSome();
      if (dice.oneIn(failing.refused)) throw new Unavailable('A call was refused');
      const reply = await noted(inner, call);
      if (call.method !== 'GET' && dice.oneIn(failing.lost)) throw new Unavailable('A reply was lost');
      return reply;
    },
  });
  const { world, prepare, send } = await openSite({ transport });
  const person = new Person(world.person, SITE);
  person.onEdit = (table) => history.write('person', 'PATCH', table);
  await person.createOwnTable();

  // A test that has timed out would otherwise retry for ever, with its servers closed.
  let isOver = false;
  onTestFinished(() => {
    isOver = true;
  });
  const [late, running] = [[] as Step[], new Set<Promise<unknown>>()];
  async function start(step: Step): Promise<void> {
    // A declaration that is called for by hand counts from then, so those stay in order.
    if (step.kind === 'govern') return void (await calmly(() => send(step)));
    await alongside(send(step), () => late.push(step));
  }
  async function alongside(task: Promise<unknown>, onOutage = (): unknown => undefined): Promise<void> {
    const sent: Promise<unknown> = task
      .catch((error) => (error instanceof Unavailable && !isOver ? onOutage() : Promise.reject(error)))
      .finally(() => running.delete(sent));
    running.add(sent);
    while (running.size >= atOnce) await Promise.race(running);
  }
  async function calmly(task: () => Promise<unknown>): Promise<void> {
    isCalm = true;
    await task();
    isCalm = false;
  }
  /** As the timers of other workers would. */
  async function whileReconciling(task: Promise<unknown>): Promise<void> {
    let isDone = false;
    const timers = async () => {
      while (atOnce > 1 && !isDone && !isOver) {
        await world
          .current()
          .run('reconcile')
          .catch(() => {});
        for (let ticks = dice.below(30); ticks >= 0; ticks--) await tick();
      }
    };
    await Promise.all([task.finally(() => (isDone = true)), timers()]);
  }
  async function startLate(): Promise<void> {
    for (const step of dice.shuffled(late.splice(0))) await start(step);
  }
  async function untilIdle(): Promise<void> {
    while (late.length + running.size > 0) await startLate().then(() => Promise.all(running));
    await calmly(() => world.command('reconcile'));
  }

  let [restore, comeBack, backedUpAt] = [() => {}, () => {}, 0];
  for (const [index, step] of steps.entries()) {
    if (step.after) await untilIdle();
    else if (dice.oneIn(catchUp)) await startLate();
    if (step.after) history.note(step.after);
    if (step.after === 'catalog backup') [comeBack, restore] = [await person.leave(tick), world.sandbox.backUp()];
    if (step.after === 'ledger backup') [restore, backedUpAt] = [world.backUpLedger(), index];
    if (step.after?.endsWith('restore')) {
      restore();
      if (step.after === 'ledger restore') for (const again of steps.slice(backedUpAt, index)) await start(again);
      await untilIdle();
      history.note('reassert');
      // As in the campaign, the first attempt may be broken off.
      if (failing) await whileReconciling(world.heal({ reassert: true }).catch(() => {}));
      await calmly(() => whileReconciling(world.heal({ reassert: true })));
      history.note('mended');
    }
    if (step.after === 'catalog restore') comeBack();
    if (atOnce > 1 && dice.oneIn(8)) await alongside(world.current().run('reconcile', { all: dice.oneIn(2) }));
    prepare(step);
    history.step(index, step);
    if (step.kind !== 'govern' && dice.oneIn(2)) late.push(step);
    else await start(step);
    if (step.edit) person.intend(step.edit);
    await person.editSome();
  }
  await untilIdle();
  history.note('end');
  await person.finish();

  const found = (await snapshotOf(world.person, SITE)).foreseen();
  return [...differences(truth, found, 'the truth and the catalog'), ...person.losses] as Difference[];
}
