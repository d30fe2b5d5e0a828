import { setImmediate as nextTurn } from 'node:timers/promises';
import { beforeEach, expect, it, vi } from 'vitest';

beforeEach(() => vi.resetModules());

/** Each test gets a module of its own, with all of its pause still to spend. */
const load = () => import('../../../shared/util/event-loop.ts');

async function turns(count: number) {
  for (let turn = 0; turn < count; turn++) await nextTurn();
}

it('holds a backlog until the last urgent task has ended, even by failing', async () => {
  const { yieldToUrgent, urgently } = await load();
  const order: string[] = [];
  await Promise.allSettled([
    urgently(() => turns(5).then(() => order.push('short'))),
    urgently(async () => {
      await turns(20);
      order.push('long');
      throw new Error('refused');
    }),
    yieldToUrgent().then(() => order.push('backlog')),
  ]);
  expect(order).toEqual(['short', 'long', 'backlog']);
});

it('does not hold the checking of other events', async () => {
  const { yieldTurn, yieldToUrgent, urgently } = await load();
  const order: string[] = [];
  await Promise.all([
    urgently(() => turns(20).then(() => order.push('urgent'))),
    yieldToUrgent().then(() => order.push('backlog')),
    yieldTurn().then(() => order.push('other')),
  ]);
  expect(order).toEqual(['other', 'urgent', 'backlog']);
});

it('lets a backlog finish that an urgent task waits for, without a whole pause before each step', async () => {
  const { yieldToUrgent, urgently } = await load();
  const steps = await urgently(async () => {
    let done = 0;
    for (; done < 1000; done++) await yieldToUrgent();
    return done;
  });
  expect(steps).toBe(1000);
});
