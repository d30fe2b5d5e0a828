import { expect, it, onTestFinished } from 'vitest';
import { Unavailable } from '../../shared/util/errors.ts';
import { eventually } from '../support/lakeline.ts';
import { connect, items, ledgerContract } from '../support/ledger-contract.ts';
import { startPostgres } from './servers.ts';
import { createDatabase } from './stack.ts';

ledgerContract(createDatabase);

it('is unavailable while PostgreSQL is down, at first use or later, and then works again', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  await postgres.kill();
  const ledger = await connect(postgres.url);
  await expect(ledger.get(items, 'a')).rejects.toThrow(Unavailable);
  await postgres.restart();
  await ledger.commit([items.put({ key: 'a' })]);

  const interrupted = ledger.withLocks(['a'], async ({ commit }) => {
    await postgres.kill();
    await commit([items.removeKey('a')]);
  });
  await expect(interrupted).rejects.toThrow(Unavailable);
  await postgres.restart();
  expect(await eventually(() => ledger.withLocks(['a'], () => ledger.get(items, 'a')))).toEqual({ key: 'a' });
});
