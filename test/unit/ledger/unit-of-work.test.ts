import { describe, expect, it } from 'vitest';
import { newMemory, remember } from '../../../shared/engine/state/session.ts';
import { Collection } from '../../../shared/ledger/collection.ts';
import { Ledger } from '../../../shared/ledger/ledger.ts';
import { MemoryStore } from '../../../shared/ledger/memory-store.ts';
import { type Exchange, stepByStep } from '../../../shared/ledger/store.ts';
import { Unavailable } from '../../../shared/util/errors.ts';
import { type Item, items } from '../../support/ledger-contract.ts';

const plans = new Collection<Item>(
  'plans',
  ({ key }) => key,
  ({ group }) => group,
);

/** Two workers on one store. The trips of the first are counted, and can be made to fail. */
function twoWorkers() {
  const store = new MemoryStore();
  const line = { trips: 0, isDown: false };
  const counted = Object.assign(Object.create(store), {
    async exchange(exchange: Exchange) {
      line.trips++;
      if (line.isDown) throw new Unavailable('down');
      return stepByStep(store, exchange);
    },
  });
  const isLocked = async (key: string) => (await store.read('leases', 'key', [key])).length > 0;
  return { one: new Ledger(counted), other: new Ledger(store), line, isLocked };
}

describe('a unit of work', () => {
  it("releases a lock that it is done with before it waits for another unit's look-up, which needs it", async () => {
    const [{ one }, memory] = [twoWorkers(), newMemory()];
    const lookUp = (ledger: Ledger, key: string) =>
      remember({ ledger, memory }, key, () => ledger.withLocks(['x'], async () => key, 20_000));
    const found = await one.inUnit(async (ledger) => {
      await lookUp(ledger, 'first');
      const others = one.inUnit((other) => lookUp(other, 'second'));
      return Promise.all([lookUp(ledger, 'second'), others]);
    });
    expect(found).toEqual(['second', 'second']);
  });

  it('locks, reads, writes and releases in two trips, and reads its own writes', async () => {
    const { one, other, line, isLocked } = twoWorkers();
    await other.commit([plans.put({ key: 'a', group: 'g' }), plans.put({ key: 'b', group: 'g' })]);
    await one.inUnit(async (ledger, unit) => {
      unit.expect([plans.inGroups(['g', 'h'])]);
      await ledger.withLocks(['x'], (lock) => lock.commit([plans.put({ key: 'a', group: 'h' })]));
      await ledger.withLocks(['x'], (lock) => lock.commit([plans.removeKey('b')]));
      expect(await ledger.inGroups(plans, ['g', 'h'])).toEqual([{ key: 'a', group: 'h' }]);
    });
    expect([line.trips, await isLocked('x')]).toEqual([2, false]);
    expect(await other.inGroups(plans, ['g', 'h'])).toEqual([{ key: 'a', group: 'h' }]);
  });

  it.each([
    ['it has taken a lock', (ledger: Ledger) => ledger.withLocks(['x'], async () => {})],
    ['it has found a lock free', (ledger: Ledger) => ledger.afterHolders(['x'])],
    ['it has stored a claim', (ledger: Ledger) => ledger.commit([items.put({ key: 'mine' })])],
  ])('reads afresh once %s', async (_, step) => {
    const { one, other } = twoWorkers();
    await one.inUnit(async (ledger) => {
      expect(await ledger.get(plans, 'a')).toBeUndefined();
      await other.commit([plans.put({ key: 'a' })]);
      await step(ledger);
      expect(await ledger.get(plans, 'a')).toEqual({ key: 'a' });
    });
  });

  it('shows its claim to others before it reads theirs', async () => {
    const { one, other } = twoWorkers();
    await one.inUnit(async (ledger) => {
      await ledger.commit([items.put({ key: 'mine' })]);
      await ledger.get(items, 'theirs');
      expect(await other.get(items, 'mine')).toEqual({ key: 'mine' });
    });
  });

  it.each([
    ['for a lock', (ledger: Ledger, key: string) => ledger.withLocks([key], async () => {})],
    ['for its holder', (ledger: Ledger, key: string) => ledger.afterHolders([key])],
  ])('lets go of what it has reserved while it waits %s', async (_, wait) => {
    const { one, other } = twoWorkers();
    let reserved = 0;
    const cross = (worker: Ledger, own: string, theirs: string) =>
      worker.inUnit(async (ledger, unit) => {
        unit.reserve([own]);
        await ledger.withLocks([`work ${own}`], async () => {
          for (reserved++; reserved < 2; ) await new Promise(setImmediate);
          await wait(ledger, theirs);
        });
        return own;
      });
    expect(await Promise.all([cross(one, 'a', 'b'), cross(other, 'b', 'a')])).toEqual(['a', 'b']);
  });

  it('does without a reserved lock that is busy', async () => {
    const { one, other, isLocked } = twoWorkers();
    await other.withLocks(['busy'], () =>
      one.inUnit(async (ledger, unit) => {
        unit.reserve(['busy', 'free']);
        expect(await ledger.withLocks(['x'], () => isLocked('free'), 0)).toBe(false);
      }),
    );
  });

  it('stores what a failed task has committed', async () => {
    const { one, other } = twoWorkers();
    const failing = one.inUnit(async (ledger) => {
      await ledger.commit([plans.put({ key: 'a' })]);
      throw new Error('refused');
    });
    await expect(failing).rejects.toThrow('refused');
    expect(await other.get(plans, 'a')).toEqual({ key: 'a' });
  });

  it('builds nothing on writes that were lost, even if the task goes on', async () => {
    const { one, other, line, isLocked } = twoWorkers();
    const failing = one.inUnit((ledger, unit) =>
      ledger.withLocks(['x'], async (lock) => {
        await lock.commit([plans.put({ key: 'lost' })]);
        line.isDown = true;
        await unit.flush().catch(() => {});
        line.isDown = false;
        await expect(unit.flush()).rejects.toThrow('down');
        await expect(lock.commit([plans.put({ key: 'later' })])).rejects.toThrow('down');
      }),
    );
    await expect(failing).rejects.toThrow('down');
    expect([await other.getAll(plans, ['lost', 'later']), await isLocked('x')]).toEqual([[], false]);
  });
});
