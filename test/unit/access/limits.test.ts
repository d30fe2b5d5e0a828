import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { TooLarge } from '../../../events/errors.ts';
import { Unavailable } from '../../../shared/util/errors.ts';
import { CASES, columnNames, MIB } from '../../limits/cases.ts';
import { stalledRequests } from '../../limits/stall.ts';
import { DeltaLog, field, struct } from '../../support/delta-log.ts';
import { gateway } from '../../support/gateway.ts';
import { inProcess } from '../../support/in-process.ts';
import { eventually, tempFolder } from '../../support/lakeline.ts';
import { hiveTable, Run } from '../../support/openlineage.ts';

const EVENT = new Run('load').event('COMPLETE', 1, { outputs: [hiveTable('sales.orders')] });

it.each(CASES)('$limit: is refused by name, and leaves a small letter', async ({ path, body, headers, ...wanted }) => {
  const site = await gateway();
  const { status, json } = await site.post(path, body(), headers);
  expect([status, json.error]).toEqual([wanted.status, expect.stringContaining(wanted.names)]);
  expect(site.writes).toEqual([]);
  expect(await site.letters()).toMatchObject([{ invalid: true, reason: json.error }]);
  expect(site.stored.join().length).toBeLessThan(40_000);
});

it.each([
  ['1024 requests', 1024, 1],
  ['67108864 bytes', 4, 16 * MIB],
])(
  'answers 503 with %s in flight, stays healthy, and takes events again once they end',
  async (names, count, bytes) => {
    const site = await gateway();
    const release = await stalledRequests(site.url, count, bytes);
    onTestFinished(release);
    const { status, json, headers } = await site.post('/api/v1/lineage', EVENT);
    expect([status, json.error, headers.get('retry-after')]).toEqual([503, expect.stringContaining(names), '1']);
    for (const path of ['/health/readiness', '/metrics']) expect((await site.get(path)).status).toBe(200);
    release();
    await eventually(async () => expect((await site.post('/api/v1/lineage', EVENT)).status).toBe(200));
    expect(await site.letters()).toEqual([]);
  },
);

it('keeps 1,000 refused inputs of a flood and one letter about the rest, and names all to their sender', async () => {
  const site = await gateway();
  const { json } = await site.post('/api/v1/lineage', [...columnNames(1500), EVENT]);
  expect([json.summary.successful, json.failed_events.length]).toEqual([1, 1500]);
  const reasons = (await site.letters()).map(({ reason }) => reason);
  expect([reasons.length, reasons.filter((reason) => reason.includes('were not kept')).length]).toEqual([1001, 1]);
});

it("counts a Delta table's nested columns", async () => {
  const folder = join(tempFolder(), 'wide');
  new DeltaLog(folder, { fields: [field('all', struct(...columnNames(20_000).map((name) => field(name))))] });
  const site = inProcess();
  await expect(site.worker().run('delta', { location: `file://${folder}` }, true)).rejects.toThrow('20000 columns');
  expect(site.writes).toEqual([]);
});

it('takes an event that is too large for the queue into the backlog, and applies it once it can', async () => {
  const queue = { publish: () => Promise.reject(new TooLarge('too large')), close: async () => {} };
  let down = true;
  const site = await gateway(
    {},
    {
      mode: { name: 'knative', queue },
      transport: (real) => ({
        ...real,
        send: async (call) => (down ? Promise.reject(new Unavailable('down')) : real.send(call)),
      }),
    },
  );
  expect((await site.post('/api/v1/lineage', EVENT)).status).toBe(200);
  down = false;
  site.drain();
  await eventually(async () => expect(await site.person.table('hive.default.sales.orders')).toBeDefined());
});
