import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { commitName } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';
import { type Env, lakeline, tempFolder } from '../../support/lakeline.ts';

const lake = await sharedLake();
lake.env.LAKELINE_TOKEN = 'the-token';

const remotely = async (args: string[], env: Env = {}) =>
  lakeline(args, { LAKELINE_URL: (await lake.server()).url, LAKELINE_TOKEN: 'the-token', ...env });

describe('with LAKELINE_URL', () => {
  it('sync asks the server, and needs no catalog, storage or ledger of its own', async () => {
    const { table } = lake.create();
    const HOME = tempFolder();
    expect(await lake.writesDuring(() => remotely(['sync', table.location, '--dry-run']))).toEqual([]);
    const result = await remotely(['sync', table.location], { HOME });
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining(`create table ${table.fqn}`) });
    expect((await table.entity()).locationPath).toBe(table.location);
    expect(readdirSync(HOME)).toEqual([]);
  });

  it('lists, shows and replays the server’s dead letters', async () => {
    const { table, log } = lake.create();
    const file = log.logFile(commitName(0));
    const whole = readFileSync(file);
    writeFileSync(file, 'not json\n');
    await table.notify();

    const [{ id, about }] = (await remotely(['dead-letters', '--json'])).json();
    expect(about).toBe(table.location);
    expect((await remotely(['problems'])).stdout).toContain(id);
    expect((await remotely(['dead-letters', 'show', id])).json().event.data).toEqual({ location: table.location });
    expect((await remotely(['dead-letters', 'replay', id])).code).toBe(1);

    writeFileSync(file, whole);
    expect((await remotely(['dead-letters', 'replay', id])).code).toBe(0);
    expect((await table.entity()).deleted).toBe(false);
    expect((await remotely(['dead-letters', 'show', id])).code).toBe(1);
  });

  it('refuses a local folder and a wrong token with exit code 2', async () => {
    expect(await remotely(['sync', tempFolder()])).toMatchObject({ code: 2, stderr: expect.stringMatching(/s3:/) });
    expect(await remotely(['problems'], { LAKELINE_TOKEN: 'wrong' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('LAKELINE_TOKEN'),
    });
  });

  it('exits with 1 when the server has stopped', async () => {
    const LAKELINE_URL = (await lake.server()).url;
    await lake.stopServer();
    expect(await lakeline(['problems'], { LAKELINE_URL })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('unreachable'),
    });
  });
});
