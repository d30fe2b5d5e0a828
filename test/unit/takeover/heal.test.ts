import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { MemoryStore } from '../../../shared/ledger/memory-store.ts';
import { DeltaLog, field } from '../../support/delta-log.ts';
import { namesOf, tagsOf } from '../../support/lake-table.ts';
import { catalogState, columnLineage, lifecycle, Run, withFacets } from '../../support/openlineage.ts';
import { tempFolder } from '../../support/temp.ts';
import { fedCatalog, fqn, table } from './fed-catalog.ts';

const [a, b, c] = ['a', 'b', 'c'].map((name) => table(`db.${name}`));
const rewrite = (from, to) => ({
  inputs: [from],
  outputs: [withFacets(to, lifecycle('OVERWRITE'), columnLineage([from, 'id', 'id']))],
});

/** A Delta table in a folder that was synced, a run and a declaration. */
async function lake() {
  const fed = fedCatalog();
  const root = tempFolder();
  const log = new DeltaLog(join(root, 'sales.db/orders'), { description: 'First' }).append(5);
  const { run } = fed.worker();
  const command = async (name: string, data: object) => {
    const outcome = await run(name, data, true);
    expect(outcome.failures).toEqual([]);
    return outcome;
  };
  await command('sweep', { root: `file://${root}` });
  await fed.ran('etl', rewrite(a, c));
  await fed.call('govern', { tables: [{ table: 'db.c', description: 'Declared', tags: 'PII.Sensitive' }] });
  const state = async () => {
    const entities = await catalogState((path) => fed.person.get(path), ['hive', 'openlineage']);
    return Object.fromEntries(Object.entries(entities).map(([name, { runs, ...rest }]) => [name, rest]));
  };
  const heal = (flags: object = {}) => command('reconcile', { all: true, local: true, ...flags });
  return { ...fed, root, log, command, state, heal, orders: () => fed.person.table(fqn('sales.orders')) };
}

describe('reconcile with all', () => {
  it('reads missed commits and tables, mends drift, and then writes nothing', async () => {
    const { log, root, person, heal, orders, sources, writes } = await lake();
    log.alter({ fields: [field('id'), field('name', 'string'), field('more')] });
    new DeltaLog(join(root, 'sales.db/missed'));
    await person.delete(`/tables/${(await person.table(fqn('db.c'))).id}?hardDelete=true&recursive=true`);

    await heal();

    expect(namesOf((await orders()).columns)).toEqual(['id', 'name', 'more']);
    expect(await person.table(fqn('sales.missed'))).toBeDefined();
    expect((await person.table(fqn('db.c'))).description).toBe('Declared');
    expect(await sources('db.c')).toEqual(['db.a']);
    writes.length = 0;
    await heal();
    expect(writes).toEqual([]);
  });

  it('reads no local folder for a request, nor one that is not on this machine', async () => {
    const { log, root, call, heal, orders } = await lake();
    log.alter({ description: 'Second' });
    expect(await call('reconcile', { all: true, local: true })).toMatchObject({ sources: 0 });
    rmSync(root, { recursive: true });
    await heal();
    expect(await orders()).toMatchObject({ description: 'First', deleted: false });
  });

  it("reads a dbt project's folder again", async () => {
    const { command, heal } = await lake();
    const folder = tempFolder();
    const manifest = join(folder, 'manifest.json');
    cpSync(fileURLToPath(new URL('../../fixtures/dbt/library/dbt-1.8', import.meta.url)), folder, { recursive: true });
    await command('dbt', { location: `file://${folder}`, service: 'warehouse' });
    const newer = JSON.parse(readFileSync(manifest, 'utf8'));
    newer.metadata.generated_at = new Date(Date.parse(newer.metadata.generated_at) + 60_000).toISOString();
    for (const node of Object.values<{ description: string }>(newer.nodes)) node.description = 'Newer';
    writeFileSync(manifest, JSON.stringify(newer));

    const { changes } = await heal();

    expect(changes).toContainEqual(
      expect.objectContaining({
        name: expect.stringMatching(/^warehouse\./),
        details: expect.arrayContaining([expect.stringContaining('Newer')]),
      }),
    );
  });

  it("leaves a person's removals, which reassert puts back, and their edits, which it does not", async () => {
    const { person, heal, orders, sources, problems } = await lake();
    const [from, to] = [await person.table(fqn('db.a')), await person.table(fqn('db.c'))];
    await person.delete(`/lineage/table/${from.id}/table/${to.id}`);
    await person.patch(`/tables/${to.id}`, [
      { op: 'remove', path: '/tags/0' },
      { op: 'add', path: '/description', value: 'By a person' },
    ]);
    await person.delete(`/tables/${(await orders()).id}?recursive=true`);
    const seen = async () => {
      const now = await person.table(fqn('db.c'));
      return [await sources('db.c'), tagsOf(now), now.description, (await orders()).deleted];
    };

    await heal();
    expect(await seen()).toEqual([[], [], 'By a person', true]);
    await heal({ reassert: true });
    expect(await seen()).toEqual([['db.a'], ['PII.Sensitive'], 'By a person', false]);
    expect(await problems()).toEqual([]);
  });
});

describe('a catalog restored from an older backup', () => {
  it.each(['at once', 'after Lakeline has looked at it'])('is as it was before, by reassert %s', async (when) => {
    const { sandbox, log, root, person, heal, ran, call, state, orders, writes, problems } = await lake();
    const dropped = new DeltaLog(join(root, 'sales.db/dropped'));
    const moved = new DeltaLog(join(root, 'sales.db/old_name'));
    await ran('other', rewrite(a, table('db.remade')));
    await call('govern', { tables: [{ table: 'db.remade', description: 'First' }] });
    await heal();
    const { id } = await person.table(fqn('sales.old_name'));
    await person.patch(`/tables/${id}`, [{ op: 'add', path: '/description', value: 'By a person' }]);
    const restore = sandbox.backUp();

    log.alter({ description: 'Second' }).append(2);
    dropped.drop();
    moved.moveTo(join(root, 'sales.db/new_name'));
    await ran('etl', rewrite(b, c));
    await call('govern', { tables: [{ table: 'db.c', description: 'Declared again', tags: 'PII.NonSensitive' }] });
    await person.delete(`/tables/${(await person.table(fqn('db.remade'))).id}?hardDelete=true&recursive=true`);
    await call('govern', { tables: [{ table: 'db.remade', description: 'Second' }] });
    await heal();
    const before = await state();
    expect(before[fqn('sales.new_name')].description).toBe('By a person');

    restore();
    expect(await state()).not.toEqual(before);
    if (when !== 'at once') await heal();
    await heal({ reassert: true });

    expect(await state()).toEqual(before);
    expect(await person.latestProfile((await orders()).fullyQualifiedName)).toMatchObject({ rowCount: 7 });
    expect(await problems()).toEqual([]);
    writes.length = 0;
    await heal({ reassert: true });
    expect(writes).toEqual([]);
  });
});

describe('a lost ledger', () => {
  it('harms nothing, and adopting our own bot makes our edges ours again', async () => {
    const { worker, root, state, sources, writes } = await lake();
    const before = await state();
    const store = new MemoryStore();
    const { run } = worker({ store: () => store });
    writes.length = 0;

    await run('reconcile', { reassert: true });
    await run('sweep', { root: `file://${root}` }, true);
    expect(await state()).toEqual(before);
    expect(writes).toEqual([]);

    for (const event of new Run('etl').succeeds(100, rewrite(b, c))) await run('lineage', event);
    expect(await sources('db.c')).toEqual(['db.a', 'db.b']);
    await run('adopt', { writtenBy: 'ingestion-bot', yes: true });
    expect(await sources('db.c')).toEqual(['db.b']);
  });
});
