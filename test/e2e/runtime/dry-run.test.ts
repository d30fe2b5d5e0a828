import { existsSync } from 'node:fs';
import Database from 'libsql';
import { describe, expect, it } from 'vitest';
import { ownLake, sharedLake } from '../../support/lake.ts';

const lake = await sharedLake();

describe('a dry run', () => {
  it('plans what the real run then does, and leaves no ledger behind', async () => {
    const own = await ownLake();
    const { table, log } = own.create();
    log.append(3);
    const planned = await own.sync(own.root, '--dry-run');
    expect(own.catalog.proxy.writes()).toEqual([]);
    expect(existsSync(own.env.LAKELINE_LEDGER as string)).toBe(false);

    const ofTable = ({ changes }) => changes.filter(({ name }) => name === table.fqn);
    expect(ofTable(planned)).toMatchObject([{ action: 'create' }, { type: 'profile' }]);
    expect(ofTable(await own.sync())).toEqual(ofTable(planned));
  });

  it('of a change, a move and a drop alters neither catalog nor ledger', async () => {
    const own = await ownLake();
    const [changed, moved, dropped] = [own.create(), own.create(), own.create()];
    await own.sync();
    changed.log.append(3);
    moved.log.moveTo(own.place().folder);
    dropped.log.drop();
    const before = ledgerRows(own.env.LAKELINE_LEDGER as string);
    own.catalog.proxy.clear();

    const planned = await own.sync(own.root, '--dry-run');

    expect(own.catalog.proxy.writes()).toEqual([]);
    expect(ledgerRows(own.env.LAKELINE_LEDGER as string)).toEqual(before);
    const summary = ({ changes }) => changes.map(({ action, type, name }) => `${action} ${type} ${name}`).sort();
    expect(summary(planned)).toContain(`delete table ${dropped.table.fqn}`);
    expect(summary(await own.sync())).toEqual(summary(planned));
  });

  it('over HTTP writes nothing, and a mistyped flag is refused', async () => {
    const { table } = lake.create();
    const server = await lake.server();
    const writes = await lake.writesDuring(async () => {
      expect(await table.call('?dryRun=true')).toMatchObject({ dryRun: true, version: 0 });
      expect((await server.post('/functions/delta?dryRun=yes', { location: table.location })).status).toBe(400);
    });
    expect(writes).toEqual([]);
    expect((await table.call()).changes).toContainEqual(expect.objectContaining({ action: 'create', name: table.fqn }));
  });
});

function ledgerRows(path: string): unknown[] {
  const file = new Database(path);
  const tables = file.prepare("select name from sqlite_master where type = 'table'").all([]);
  const rows = tables.flatMap(({ name }) => file.prepare(`select * from ${name}`).all([]));
  file.close();
  expect(rows).not.toEqual([]);
  return rows;
}
