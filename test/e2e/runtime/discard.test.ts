import { describe, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { sharedLake } from '../../support/lake.ts';
import { lakeline } from '../../support/lakeline.ts';

const lake = await sharedLake();
const server = await lake.server();

const listed = async (): Promise<string[]> => (await server.get('/dead-letters')).json().map(({ id }: Json) => id);
const discard = (...args: string[]) => lakeline(['dead-letters', 'discard', ...args], { LAKELINE_URL: server.url });

describe('dead-letters discard', () => {
  it('forgets only the letters that it is given, and none in a dry run or beside an unknown id', async () => {
    for (const body of ['first', 'second']) await server.post('/s3', body);
    const [first, second] = await listed();

    expect((await discard(first, '--dry-run')).code).toBe(0);
    expect(await discard(first, 'unknown')).toMatchObject({ code: 1, stderr: expect.stringContaining('unknown') });
    expect(await listed()).toEqual([first, second]);

    expect((await discard(first, '--json')).json()).toMatchObject({ discarded: 1 });
    expect(await listed()).toEqual([second]);
  });
});

describe('the removal of a log that was never seen', () => {
  it('writes nothing, and leaves no problem', async () => {
    const problems = (await server.get('/problems')).json();
    const table = lake.place();
    lake.catalog.proxy.clear();
    const event = { specversion: '1.0', id: '1', source: '/test', type: 'io.lakeline.delta.log.changed' };
    const headers = { 'content-type': 'application/cloudevents+json' };
    expect((await server.post('/', { ...event, data: { location: table.location } }, headers)).status).toBe(202);
    expect([lake.catalog.proxy.writes(), (await server.get('/problems')).json()]).toEqual([[], problems]);
  });
});
