import { expect, it, onTestFinished, vi } from 'vitest';
import { DELTA_LOG_CHANGED } from '../../../events/s3.ts';
import { MOST_EVENTS } from '../../../runtime/delivery/backlog.ts';
import { entries, prefixOf } from '../../../runtime/invocation/backlog-entries.ts';
import { letterFor } from '../../../runtime/invocation/parking.ts';
import type { Transport } from '../../../shared/catalog/transport.ts';
import { workItems } from '../../../shared/engine/state/work.ts';
import { deadLetters } from '../../../shared/ledger/dead-letters.ts';
import { openMarquez } from '../../../shared/sources/marquez/client.ts';
import { PartlyUnavailable, Unavailable } from '../../../shared/util/errors.ts';
import { cloudEvent, gateway, STRUCTURED } from '../../support/gateway.ts';
import { eventually } from '../../support/lakeline.ts';
import { startMarquez } from '../../support/marquez.ts';
import { hiveTable, Run } from '../../support/openlineage.ts';

const runOn = (table: string, sql?: string) =>
  new Run(table).event('COMPLETE', 1, { outputs: [hiveTable(`sales.${table}`)], sql });
const names = (count: number) => Array.from({ length: count }, (_, index) => `t${index}x`);

/** A site whose catalog is down until `mend`. */
async function brokenSite() {
  let isDown = true;
  const transport = (real: Transport): Transport => ({
    ...real,
    send: async (call) => (isDown ? Promise.reject(new Unavailable('The catalog is down')) : real.send(call)),
  });
  const mend = () => {
    isDown = false;
  };
  return { ...(await gateway({}, { transport })), mend };
}

const tablesIn = async ({ person }: Pick<Awaited<ReturnType<typeof gateway>>, 'person'>) =>
  (await person.get('/tables?limit=1000')).data.map(({ name }: { name: string }) => name).sort();

it('applies every event that it took in an outage, small or large, and ends empty', async () => {
  const site = await brokenSite();
  const events = names(40).map((name, index) => runOn(name, index % 2 ? `SELECT '${'x'.repeat(10_000)}'` : undefined));
  expect((await site.post('/api/v1/lineage', events)).status).toBe(200);
  await eventually(async () =>
    expect((await site.problems()).map(({ message }) => message)).toEqual([
      "Events for lineage wait in the ledger's backlog: 40",
      'Events for lineage wait: The catalog is down',
    ]),
  );
  site.drain();
  site.mend();

  await eventually(async () => expect(await site.ledger.store.page('backlog', '', 1)).toEqual([]));
  expect(await tablesIn(site)).toEqual(names(40).sort());
  expect(await site.problems()).toEqual([]);
});

it('refuses an event past its limit, by name, and keeps those that it has', async () => {
  const site = await brokenSite();
  await site.post('/api/v1/lineage', runOn('first'));
  const sizes = vi.spyOn(site.ledger, 'sizes').mockResolvedValue([{ group: 'lineage', rows: MOST_EVENTS, bytes: 1 }]);
  await site.delivery.backlog.measure();
  sizes.mockRestore();
  const { status, json } = await site.post('/api/v1/lineage', runOn('second'));
  expect([status, json.error]).toEqual([503, expect.stringContaining(`at most ${MOST_EVENTS} events`)]);
  expect(await site.backlog()).toEqual({ lineage: 1 });
});

it('keeps one hint for each table while storage is down', async () => {
  const site = await gateway(
    {},
    {
      storage: {
        list: vi.fn(() => {
          throw new PartlyUnavailable('down');
        }),
      } as never,
    },
  );
  for (const table of ['a', 'b', 'a', 'a', 'b']) {
    await site.post('/', cloudEvent(DELTA_LOG_CHANGED, { location: `s3://lake/${table}` }), STRUCTURED);
  }
  expect(await site.backlog()).toEqual({ delta: 2 });
  expect(await site.letters()).toEqual([]);
});

it('applies lineage while Marquez is down, and forwards all of it afterwards', async () => {
  const standIn = await startMarquez();
  const marquez = openMarquez({ url: standIn.url });
  onTestFinished(() => marquez.close().then(standIn.close));
  standIn.intercept = () => ({ status: 500, body: 'no database' });
  const site = await gateway({}, { marquez });
  site.drain();
  const events = names(30).map((name) => runOn(name));
  await site.post('/api/v1/lineage', events);
  await eventually(async () => expect(await site.backlog()).toEqual({ marquez: 30 }));
  expect(await tablesIn(site)).toHaveLength(30);

  standIn.intercept = undefined;
  await eventually(async () => expect(await site.backlog()).toEqual({}));
  expect(standIn.events()).toEqual(expect.arrayContaining(events));
  expect(await site.letters()).toEqual([]);
});

it('parks an event that its process has died of five times', async () => {
  const site = await brokenSite();
  for (const name of ['fatal', 'next']) await site.post('/api/v1/lineage', runOn(name));
  await site.delivery.backlog.idle();
  const { value: first } = await site.ledger.scan(entries, prefixOf('lineage')).next();
  await site.ledger.commit([entries.put({ ...first, deaths: 5 })]);
  site.mend();
  site.drain();

  await eventually(async () => expect(await site.backlog()).toEqual({}));
  expect(await tablesIn(site)).toEqual(['next']);
  expect(await site.letters()).toMatchObject([{ functionName: 'lineage', invalid: true }]);
});

it('brings back all that is parked in one turn of the timer, once it goes through', async () => {
  const site = await gateway();
  const { jobFor } = site.worker();
  const turn = () => site.delivery.applyAll([jobFor('reconcile', {})]);
  await turn();
  const jobs = names(50).map((name) => jobFor('lineage', runOn(name)));
  await site.ledger.commit(
    jobs.map(({ fn, event }) => deadLetters.put(letterFor(fn, event, new Error('It was down')))),
  );
  await turn();
  expect(await site.letters()).toEqual([]);
  expect(await tablesIn(site)).toHaveLength(50);
});

it('leaves work in flight to the process that has it', async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const site = await gateway();
  const slow = site.worker({ transport: (real) => ({ ...real, send: (call) => held.then(() => real.send(call)) }) });
  const running = slow.run('lineage', runOn('orders'));
  await eventually(async () => expect((await site.ledger.scan(workItems).next()).value).toBeDefined());

  expect(await site.worker().run('reconcile')).toMatchObject({ unfinished: 0, changes: [] });

  release();
  await running;
  expect(await tablesIn(site)).toEqual(['orders']);
});
