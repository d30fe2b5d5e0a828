import { execFile } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Collection } from '../../shared/ledger/collection.ts';
import type { Ledger } from '../../shared/ledger/ledger.ts';
import { type LedgerOptions, openLedger } from '../../shared/ledger/open.ts';
import { LeaseLost } from '../../shared/ledger/store.ts';
import { LockBusy } from '../../shared/util/errors.ts';

export interface Item {
  key: string;
  group?: string;
  value?: unknown;
}

const keyOf = ({ key }: Item) => key;
export const items = new Collection<Item>('claims', keyOf, ({ group }) => group);
const others = new Collection<Item>('work', keyOf);

const execute = promisify(execFile);
const COUNTER = fileURLToPath(new URL('ledger-counter.ts', import.meta.url));
const LONG_LEASE_MS = 600_000;
const numbered = (count: number, prefix: string) =>
  Array.from({ length: count }, (_, index) => `${prefix}${String(index).padStart(5, '0')}`);

/** A connection that is closed when the test ends. */
export async function connect(address: string, options?: LedgerOptions): Promise<Ledger> {
  const ledger = await openLedger(address, options);
  onTestFinished(() => ledger.close());
  return ledger;
}

async function scanned(ledger: Ledger, prefix?: string): Promise<string[]> {
  const keys: string[] = [];
  for await (const { key } of ledger.scan(items, prefix)) keys.push(key);
  return keys;
}

/** Whether another worker could take these keys now. */
async function areFree({ store }: Ledger, ...keys: string[]): Promise<boolean> {
  const lease = { holder: 'probe', keys };
  const taken = await store.acquire(lease, LONG_LEASE_MS);
  await store.release(lease);
  return taken;
}

/** What a ledger does in any database. `newAddress` gives an empty one. */
export function ledgerContract(newAddress: () => string | Promise<string>): void {
  const open = async () => connect(await newAddress());
  async function openTwo(options?: LedgerOptions): Promise<[Ledger, Ledger]> {
    const address = await newAddress();
    const ledgers: [Ledger, Ledger] = [await connect(address, options), await connect(address, options)];
    // SQLite waits for a busy file synchronously, so two connections of one process must not migrate together.
    for (const ledger of ledgers) await ledger.get(items, '');
    return ledgers;
  }

  describe('shelves', () => {
    it('store, replace and remove values, for every connection', async () => {
      const [writer, reader] = await openTwo();
      await writer.commit([items.put({ key: 'a', value: 1 }), items.put({ key: 'b' }), others.put({ key: 'c' })]);
      await writer.commit([items.put({ key: 'a', value: [2] }), items.removeKey('b'), items.removeKey('absent')]);
      expect(await reader.getAll(items, ['a', 'a', 'b', 'c'])).toEqual([{ key: 'a', value: [2] }]);
      expect(await reader.get(others, 'c')).toEqual({ key: 'c' });
      expect(await reader.getAll(items, [])).toEqual([]);
    });

    it('find values by the group that they are in now', async () => {
      const ledger = await open();
      await ledger.commit(['a', 'b', 'c'].map((key) => items.put({ key, group: 'one' })));
      await ledger.commit([items.put({ key: 'b', group: 'two' }), items.put({ key: 'c' })]);
      expect((await ledger.inGroups(items, ['one'])).map(keyOf)).toEqual(['a']);
      expect((await ledger.inGroups(items, ['two', 'one', 'none'])).map(keyOf)).toEqual(['a', 'b']);
    });

    it('write, read and scan more rows than one statement holds', async () => {
      const ledger = await open();
      const [inside, outside] = [numbered(1500, 'b/'), ['a', 'b', 'b0', 'c']];
      await ledger.commit([...inside, ...outside].map((key) => items.put({ key })));
      expect(await scanned(ledger, 'b/')).toEqual(inside);
      expect(await scanned(ledger)).toEqual([...inside, ...outside].sort());
      expect(await ledger.getAll(items, inside)).toHaveLength(inside.length);
    });

    it('filter a stretch of rows by the words in their keys or values, in any letter case', async () => {
      const [ledger] = await openTwo();
      const values = { a: 'Sales Orders', b: 'sales', c: 'Ünïcode clicks', d: 'orders of SALES', sales: 'none' };
      await ledger.commit(Object.entries(values).map(([key, value]) => items.put({ key, value })));
      const found = async (after: string, count: number, column: 'key' | 'json', anyOf: string[][]) => {
        const { rows, last } = await ledger.store.filter('claims', after, count, { column, anyOf });
        return [rows.map(({ key }) => key).join(), last];
      };
      expect(await found('', 3, 'json', [['sales', 'orders'], ['clicks']])).toEqual(['a,c', 'c']);
      expect(await found('c', 3, 'json', [['sales', 'orders']])).toEqual(['d', undefined]);
      expect(await found('', 9, 'key', [['sal']])).toEqual(['sales', undefined]);
      expect(await found('a', 2, 'key', [[]])).toEqual(['b,c', 'c']);
    });

    it('let a scan remove the rows that it visits', async () => {
      const ledger = await open();
      await ledger.commit(numbered(600, 'k').map((key) => items.put({ key })));
      for await (const item of ledger.scan(items)) await ledger.commit([items.remove(item)]);
      expect(await scanned(ledger)).toEqual([]);
    });

    it('keep odd keys, groups and values apart and whole', async () => {
      const ledger = await open();
      const long = 'x'.repeat(10_000);
      const keys = [
        ...['a', 'A', 'a ', 'a%', 'a_', "a'; --", 'a\\', 'a\n', 'a\0b', 'a\0c', '1', '01', '\u00e9', 'e\u0301'],
        ...['表😀', '表'.repeat(400), '😀'.repeat(300), `${long}1`, `${long}2`, 'lone \ud800', 'lone \udc00'],
      ];
      const stored = keys.map((key) => ({ key, group: key, value: key }));
      await ledger.commit(stored.map((item) => items.put(item)));
      for (const item of stored) {
        expect(await ledger.get(items, item.key)).toEqual(item);
        expect(await ledger.inGroups(items, [item.key])).toEqual([item]);
      }
      expect((await scanned(ledger)).sort()).toEqual(keys.toSorted());
    });

    it('take a scan’s prefix literally, however long it is', async () => {
      const ledger = await open();
      const [long, emoji] = ['p'.repeat(1000), `x${'😀'.repeat(150)}`];
      const keys = ['a%1', 'ab1', 'A%1', `${long}/1`, `${long}-1`, `${emoji}/1`];
      await ledger.commit(keys.map((key) => items.put({ key })));
      for (const prefix of ['a%', `${long}/`, `${emoji}/`])
        expect(await scanned(ledger, prefix)).toEqual([`${prefix}1`]);
    });
  });

  describe('a commit', () => {
    it('counts the later of two writes to a row', async () => {
      const ledger = await open();
      const [a, b] = [{ key: 'a' }, { key: 'b' }];
      await ledger.commit([items.put(a), items.remove(a), items.remove(b), items.put(b)]);
      expect(await scanned(ledger)).toEqual(['b']);
    });

    it('stores nothing if its last write fails', async () => {
      const ledger = await open();
      await ledger.commit([items.put({ key: 'kept' })]);
      const failing = others.put({ key: 'z' });
      Object.assign(failing, { collection: 'zz_no_such_shelf' });
      await expect(ledger.commit([items.put({ key: 'new' }), items.removeKey('kept'), failing])).rejects.toThrow();
      expect(await scanned(ledger)).toEqual(['kept']);
    });
  });

  describe('locks', () => {
    it('are taken all or none, and are let go when the task throws', async () => {
      const [one, other] = await openTwo();
      const failing = one.withLocks(['b'], async () => {
        expect(await other.store.acquire({ holder: 'other', keys: ['a', 'b', 'c'] }, LONG_LEASE_MS)).toBe(false);
        expect(await areFree(other, 'a', 'c')).toBe(true);
        throw new Error('The task failed');
      });
      await expect(failing).rejects.toThrow('The task failed');
      expect(await areFree(other, 'b')).toBe(true);
    });

    it('are waited for only until a deadline', async () => {
      const [one, other] = await openTwo();
      await one.withLocks(['a'], async () => {
        await expect(other.withLocks(['a'], async () => {}, 50)).rejects.toThrow(LockBusy);
        await other.unlessLocked('a', () => expect.unreachable(), 50);
      });
      await expect(other.unlessLocked('a', () => Promise.reject(new LockBusy('of its own')))).rejects.toThrow(
        'its own',
      );
    });

    it('extend to free keys without a second run', async () => {
      const [one, other] = await openTwo();
      const seen = await one.withLocks(['a'], async ({ extend, commit }) => {
        const steps = [await extend(['a']), await extend(['a', 'b']), await areFree(other, 'b')];
        await commit([items.put({ key: 'done' })]);
        return steps;
      });
      expect(seen).toEqual([false, true, false]);
      expect(await areFree(other, 'a', 'b')).toBe(true);
    });

    it('do not deadlock when two holders each extend to the other’s key', async () => {
      const ledgers = await openTwo();
      let runs = 0;
      const cross = (ledger: Ledger, own: string, theirs: string) =>
        ledger.withLocks([own], async ({ extend, commit }) => {
          for (runs++; runs < 2; ) await sleep(1);
          await extend([theirs]);
          await commit([items.put({ key: own })]);
        });
      await Promise.all([cross(ledgers[0], 'a', 'b'), cross(ledgers[1], 'b', 'a')]);
      expect(await scanned(ledgers[0])).toEqual(['a', 'b']);
      expect(runs).toBeGreaterThan(2);
    });

    it('pass on when a dead holder’s lease expires, and fence that holder out', async () => {
      const [dead, heir] = await openTwo();
      const lease = { holder: 'dead', keys: ['a', 'b'] };
      await dead.store.acquire(lease, 100);
      await heir.withLocks(['b'], async ({ commit }) => {
        await dead.store.renew(lease, LONG_LEASE_MS);
        await expect(dead.commit([items.put({ key: 'late' })], lease)).rejects.toThrow(LeaseLost);
        await dead.store.release(lease);
        await commit([items.put({ key: 'heir' })]);
      });
      expect(await scanned(heir)).toEqual(['heir']);
    });

    it('are renewed while the task runs', async () => {
      const leaseMs = 2000;
      const [one, other] = await openTwo({ leaseMs });
      const wasFree = await one.withLocks(['a'], () => sleep(leaseMs * 1.2).then(() => areFree(other, 'a')));
      expect(wasFree).toBe(false);
    });
  });

  describe('a unit of work', () => {
    it('stores, releases, locks and reads in one go, in that order', async () => {
      const [one, other] = await openTwo();
      await one.inUnit(async (ledger, unit) => {
        await ledger.withLocks(['a'], (lock) => lock.commit([items.put({ key: 'k', group: 'g' })]));
        unit.expect([items.inGroups(['g']), others.withKeys(['k'])]);
        await ledger.withLocks(['b'], async () => {
          expect(unit.known(items.inGroups(['g']))).toEqual([{ key: 'k', group: 'g' }]);
          expect([await scanned(other), await areFree(other, 'a'), await areFree(other, 'b')]).toEqual([
            ['k'],
            true,
            false,
          ]);
        });
      });
      expect(await areFree(other, 'b')).toBe(true);
    });

    it('stores nothing under a lease that it has lost, and keeps no lock', async () => {
      const [one, other] = await openTwo();
      const losing = one.inUnit(async (ledger) => {
        await ledger.withLocks(['a'], async (lock) => {
          const [lease] = await other.store.read('leases', 'key', ['a']);
          await other.store.release({ holder: lease?.json ?? '', keys: ['a'] });
          await lock.commit([items.put({ key: 'late' })]);
        });
        await ledger.withLocks(['b'], async () => {});
      });
      await expect(losing).rejects.toThrow(LeaseLost);
      expect([await scanned(other), await areFree(other, 'a', 'b')]).toEqual([[], true]);
    });

    it('waits for a lock’s holder, and not for a dead one', async () => {
      const [one, other] = await openTwo();
      await other.store.acquire({ holder: 'dead', keys: ['b'] }, 50);
      let seen: Promise<unknown> | undefined;
      await other.withLocks(['a'], async (lock) => {
        seen = one.inUnit((ledger) => ledger.afterHolders(['a', 'b']).then(() => ledger.get(items, 'k')));
        await sleep(100);
        await lock.commit([items.put({ key: 'k' })]);
      });
      expect(await seen).toEqual({ key: 'k' });
    });
  });

  it('is migrated once, and loses no update, when processes start on it together', async () => {
    const address = await newAddress();
    const counters = ['a b', 'b a', 'b', 'c b a'].map((keys) =>
      execute(process.execPath, ['--import', 'tsx', COUNTER, address, '10', ...keys.split(' ')]),
    );
    await Promise.all(counters.map(({ child }) => once(child.stdout as Readable, 'data')));
    for (const { child } of counters) child.stdin?.end();
    await Promise.all(counters);
    expect((await (await connect(address)).get(items, 'count'))?.value).toBe(40);
  });
}
