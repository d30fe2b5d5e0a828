import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, it } from 'vitest';
import { openLedger } from '../../../shared/ledger/open.ts';
import { SettingsError, Unavailable } from '../../../shared/util/errors.ts';
import { connect, items, ledgerContract } from '../../support/ledger-contract.ts';
import { tempFolder, tempLedger } from '../../support/temp.ts';

ledgerContract(tempLedger);

it('makes the folders of a new file, unless told to create nothing', async () => {
  const path = join(tempFolder(), 'state', 'lakeline', 'ledger.db');
  expect(await (await connect(path, { create: false })).get(items, 'a')).toBeUndefined();
  expect(existsSync(path)).toBe(false);
  await connect(path);
  expect(existsSync(path)).toBe(true);
});

it('waits for another process that is making the same file', async () => {
  const path = tempLedger();
  const other = new Database(path);
  other.exec('begin immediate');
  setTimeout(() => other.exec('commit'), 100);
  const ledger = await connect(path);
  other.close();
  await ledger.commit([items.put({ key: 'a' })]);
  expect(await ledger.getAll(items, ['a'])).toHaveLength(1);
});

it('refuses a file that is no database, and a folder', async () => {
  const path = tempLedger();
  writeFileSync(path, 'Some text that is long enough to be taken for a header. '.repeat(10));
  for (const wrong of [path, tempFolder()]) await expect(openLedger(wrong)).rejects.toThrow(SettingsError);
});

it('is unavailable while the database fails, and then works again', async () => {
  const path = tempLedger();
  const ledger = await connect(path);
  await ledger.commit([items.put({ key: 'a' })]);
  const file = new Database(path);
  file.exec("create trigger full before insert on lakeline_claims begin select raise(abort, 'disk is full'); end");
  await expect(ledger.commit([items.put({ key: 'b' })])).rejects.toThrow(Unavailable);
  file.exec('drop trigger full');
  file.close();
  await ledger.commit([items.put({ key: 'b' })]);
  expect(await ledger.getAll(items, ['a', 'b'])).toHaveLength(2);
});
