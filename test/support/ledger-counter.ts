// A process that counts under a lock: ledger-counter.ts ADDRESS TIMES KEY...
// It says when it is loaded, and opens the ledger when its input ends, so that several can start together.
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Collection } from '../../shared/ledger/collection.ts';
import { openLedger } from '../../shared/ledger/open.ts';

const [address = '', times, ...keys] = process.argv.slice(2);
const counts = new Collection<{ key: string; value: number }>('claims', ({ key }) => key);

await Promise.all([import('libsql'), import('pg')]);
console.log('loaded');
await text(process.stdin);
const ledger = await openLedger(address);
await Promise.all(
  Array.from({ length: Number(times) }, () =>
    ledger.withLocks(keys, async ({ commit }) => {
      const before = await ledger.get(counts, 'count');
      await sleep(1);
      await commit([counts.put({ key: 'count', value: (before?.value ?? 0) + 1 })]);
    }),
  ),
);
await ledger.close();
