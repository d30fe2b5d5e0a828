import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commitName } from '../../support/delta-log.ts';
import { ownLake, sharedLake } from '../../support/lake.ts';
import { lakeline, tempFolder } from '../../support/lakeline.ts';

const lake = await sharedLake();

describe('usage', () => {
  it('prints help and the version with exit code 0', async () => {
    const { version } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
    expect(await lakeline(['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
    expect(await lakeline(['--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('sync') });
  });

  it.each([
    [[], 'Usage'],
    [['snyc'], 'sync'],
    [['sync'], 'root'],
    [['sync', '.', '--dryrun'], '--dry-run'],
    [['inspect', 'gs://bucket/table'], 'not supported'],
  ])('exits with 2 for %j', async (args, hint) => {
    expect(await lakeline(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(hint) });
  });

  it.each([
    ['OPENMETADATA_URL', undefined],
    ['OPENMETADATA_URL', 'localhost:8585'],
    ['OPENMETADATA_TOKEN', ''],
    ['LAKELINE_LEDGER', 'mysql://127.0.0.1/ledger'],
    ['AWS_ENDPOINT_URL', '127.0.0.1:9000'],
  ])('exits with 2, and names %s, when it is %j', async (name, value) => {
    expect(await lake.run(['sync', tempFolder()], { [name]: value })).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(name),
    });
  });
});

describe('lakeline sync', () => {
  it('prints results on stdout and progress on stderr', async () => {
    const { table } = lake.create();
    const first = await lake.run(['sync', table.location]);
    expect(first.stdout).toContain(`create table ${table.fqn}`);
    expect(first.stderr).toContain('1/1 tables');
    expect(first.stdout).not.toContain('1/1 tables');
    expect((await lake.run(['sync', table.location])).stdout).toMatch(/^1 Delta table .*: nothing to write\n$/);
  });

  it.each(['/', '/api', '/api/v1/', '/api\n'])('takes a catalog URL that ends in %j', async (ending) => {
    const { table } = lake.create();
    const { code } = await lake.run(['sync', table.location], { OPENMETADATA_URL: lake.catalog.proxy.url + ending });
    expect([code, (await table.entity()).name]).toEqual([0, table.fqn.split('.').at(-1)]);
  });

  it('logs in with a user and password when there is no token', async () => {
    const { table } = lake.create();
    const { OPENMETADATA_USER = 'admin@open-metadata.org', OPENMETADATA_PASSWORD = 'admin' } = process.env;
    const login = process.env.OPENMETADATA_URL
      ? { OPENMETADATA_USER, OPENMETADATA_PASSWORD }
      : { OPENMETADATA_USER: 'admin', OPENMETADATA_PASSWORD: 'admin' };
    await lake.run(['sync', table.location], { OPENMETADATA_TOKEN: undefined, ...login });
    expect((await table.entity()).locationPath).toBe(table.location);
  });

  it('keeps its ledger in the state folder by default', async () => {
    const HOME = tempFolder();
    await lake.run(['sync', lake.create().table.location], { HOME, LAKELINE_LEDGER: undefined });
    expect(readdirSync(join(HOME, '.local/state/lakeline'))).toContainEqual(expect.stringMatching(/\.db$/));
  });

  it('applies the other tables when one is broken, lists it, and forgets it once mended', async () => {
    const own = await ownLake();
    const [good, broken] = [own.create(), own.create()];
    const file = broken.log.append().logFile(commitName(1));
    const whole = readFileSync(file);
    writeFileSync(file, 'not json\n');

    const result = await own.run(['sync', own.root, '--json']);
    expect(result.code).toBe(1);
    expect(result.json().failures).toMatchObject([{ subject: broken.table.location }]);
    expect((await good.table.entity()).deleted).toBe(false);
    expect((await own.run(['problems'])).stdout).toContain(broken.table.location);

    writeFileSync(file, whole);
    expect((await own.sync()).problems).toEqual([]);
    expect((await broken.table.entity()).extension.deltaVersion).toBe(1);
  });

  it('exits with 1 for a root that does not exist', async () => {
    const root = join(tempFolder(), 'missing');
    expect(await lake.run(['sync', root])).toMatchObject({ code: 1, stderr: expect.stringContaining(root) });
  });

  it('exits with 1 while the catalog is down, and loses nothing by it', async () => {
    const own = await ownLake();
    const { table, log } = own.create();
    log.append(3);
    own.catalog.proxy.down();
    expect(await own.run(['sync', own.root])).toMatchObject({ code: 1, stderr: expect.stringMatching(/unreachable/) });
    own.catalog.proxy.up();
    await own.sync();
    expect(await table.history()).toMatchObject([{ rowCount: 3 }]);
  });

  it('ends right when two run at once on one new ledger', async () => {
    const own = await ownLake();
    const tables = Array.from({ length: 6 }, () => own.create().table);
    await Promise.all([own.sync(), own.sync()]);
    for (const table of tables) expect(await table.history()).toHaveLength(1);
  });
});
