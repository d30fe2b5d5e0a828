import { expect, it, vi } from 'vitest';
import { problems } from '../../../shared/claims/problems.ts';
import { holds } from '../../../shared/engine/brake/holds.ts';
import { Unavailable } from '../../../shared/util/errors.ts';
import type { Json } from '../../support/catalog.ts';
import { commitNotification } from '../../support/minio-notification.ts';
import { Run } from '../../support/openlineage.ts';
import { openHost } from './host.ts';

const BATCH = 'application/cloudevents-batch+json';
const event = (id: string, type: string, data: unknown) => ({ specversion: '1.0', source: '/test', id, type, data });
const counted = (name: string, outcome: string) => `lakeline_events_total{function="${name}",outcome="${outcome}"}`;
const told = (lines: Json[]) => lines.filter(({ id }) => id).map(({ id, msg }) => `${id} ${msg}`);
const down = () => Promise.reject(new Unavailable('It is down'));
const catalogDown = { transport: () => ({ send: down, close: async () => {} }) };
const runEvents = () => new Run('job').succeeds(0).map((data, index) => event(`run${index}`, 'lineage', data));

it('gives each event one line and one count, whatever becomes of it', async () => {
  const { post, lines, scrape } = await openHost();
  const hint = (id: string) => event(id, 'io.lakeline.reconcile.requested', {});
  await post('/', [hint('first'), hint('twin')], BATCH);
  await post('/', [event('tagged', 's3', commitNotification('s3://lake/t', 0, 's3:ObjectCreated:PutTagging'))], BATCH);
  await post('/', [event('homeless', 'io.lakeline.openlineage.forward', {})], BATCH);

  expect(told(lines)).toEqual(['first applied', 'twin coalesced', 'tagged ignored', 'homeless parked']);
  expect(lines[1].into).toBe('first');
  expect(await scrape()).toMatchObject({
    [counted('reconcile', 'applied')]: 1,
    [counted('reconcile', 'coalesced')]: 1,
    [counted('none', 'ignored')]: 1,
    [counted('marquez', 'parked')]: 1,
    'lakeline_event_delay_seconds_count{function="reconcile"}': 1,
    'lakeline_dead_letters{function="marquez"}': 1,
    'lakeline_problems{cause="parked"}': 1,
  });
});

it('notes every event that waits in the backlog, also those that were never tried', async () => {
  const { post, lines, scrape } = await openHost(catalogDown);
  const events = runEvents();
  expect((await post('/', events, BATCH)).status).toBe(202);
  expect(told(lines)).toEqual(events.map(({ id }) => `${id} waiting`));
  expect(await scrape()).toMatchObject({ 'lakeline_backlog{function="lineage"}': events.length });
});

it('notes every event that is refused while the ledger is down', async () => {
  const { host, post, lines, scrape } = await openHost();
  vi.spyOn(host.services.ledger.store, 'commit').mockImplementation(down);
  const events = runEvents();
  expect((await post('/', events, BATCH)).status).toBe(503);
  expect(events.length).toBeGreaterThan(1);
  expect(told(lines)).toEqual(events.map(({ id }) => `${id} refused`));
  expect(await scrape()).toMatchObject({
    [counted('lineage', 'refused')]: events.length,
    'lakeline_http_errors_total{status="503"}': 1,
  });
});

it('counts events as waiting until a shutdown interrupts them', async () => {
  const { delivery, lines, scrape } = await openHost(catalogDown);
  const WAITING = 'lakeline_events_waiting{function="lineage"}';
  const shutdown = new AbortController();
  const held = delivery.applyAll(
    runEvents().flatMap((one) => delivery.jobsFor(one)),
    shutdown.signal,
  );
  await vi.waitFor(async () => expect((await scrape())[WAITING]).toBe(2), 30_000);
  shutdown.abort();
  await expect(held).rejects.toThrow();
  expect(told(lines).slice(0, 4)).toEqual(['run0 waiting', 'run1 waiting', 'run0 interrupted', 'run1 interrupted']);
  expect((await scrape())[WAITING]).toBe(0);
});

it('counts problems by cause without reading the ledger for each scrape', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const { host, scrape } = await openHost();
  const { ledger } = host.services;
  const since = new Date().toISOString();
  const problem = (n: number) =>
    problems.put({ cause: n % 4 ? 'waiting' : 'clash', subject: `${n}`, message: '', since });
  const hold = holds.put({ id: 'h', action: 'delete', entity: { fqn: 'a.b.c.d' }, reason: 'many', since } as Json);
  await ledger.commit([...Array.from({ length: 10_000 }, (_, n) => problem(n)), hold]);
  const expected = {
    'lakeline_problems{cause="waiting"}': 7500,
    'lakeline_problems{cause="clash"}': 2500,
    'lakeline_problems{cause="held"}': 1,
    'lakeline_problems{cause="ambiguous"}': 0,
  };
  await vi.waitFor(async () => expect(await scrape()).toMatchObject({ ...expected, lakeline_ledger_up: 1 }), 30_000);

  const page = vi.spyOn(ledger.store, 'page').mockImplementation(down);
  await scrape();
  expect(page).not.toHaveBeenCalled();
  vi.advanceTimersByTime(60_000);
  expect(await scrape()).toMatchObject({ ...expected, lakeline_ledger_up: 0 });
  vi.useRealTimers();
});
