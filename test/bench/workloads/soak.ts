import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { chunksOf } from '../../../shared/util/collections.ts';
import type { Json } from '../../support/catalog.ts';
import { tempConfig } from '../../support/lakeline.ts';
import { OURS, type Side, type Turn, WORKER_MIB, type Workload } from '../harness/bench.ts';
import { CALLS_AT_ONCE, createTables, openCatalog } from '../harness/catalog.ts';
import { figureOf, rateOf, ratios, type Sample } from '../harness/figures.ts';
import { newLake } from '../harness/lake.ts';
import { meteredLedger } from '../harness/ledger-meter.ts';
import { copyTables } from '../harness/ledger-rows.ts';
import { openWorkers } from '../harness/workers.ts';
import { checkRuns, lineageRuns } from './lineage.ts';
import { LABEL, setLabels } from './propagate.ts';

const [TABLES, ACTIVE_TABLES, JOBS] = [100_000, 500, 250];
const [PARTS, PART_SECONDS, SECONDS_APART] = [6, 600, 60];
/** Of the rate at which a backlog drains. Events that come one by one cost more. */
const LOAD = 0.6;
const FUNCTIONS = ['delta', 'lineage', 'monitor', 'propagate', 'contract', 'reconcile'];
const NAMES = Array.from({ length: PARTS }, (_, part) => `part ${part + 1}`);

const runsOf = (turn: Turn) => lineageRuns(turn, 4 * turn.sized(JOBS), Infinity);

/** A generated run again, with ids of its own, ending now. */
function again(events: string[]): { value: string }[] {
  const ids = new Map<string, string>();
  return events.map((event, index) => ({
    value: event
      .replace(/(?<="runId":")[^"]+/g, (id) => ids.get(id) ?? (ids.set(id, randomUUID()).get(id) as string))
      .replace(/(?<="eventTime":")[^"]+/, new Date(Date.now() - 1 + index).toISOString()),
  }));
}

/** Commits and runs take turns. Every table is monitored, and each minute a tag is set or removed at a source. */
const mixed: Side = async (turn) => {
  const [input, catalog, lake] = [await runsOf(turn), await openCatalog(turn), await newLake(turn)];
  const { services } = catalog;
  await createTables(catalog, input.expected);
  const ledger = await meteredLedger(turn);
  const config = {
    services,
    monitor: { tables: ['db*.*'] },
    propagate: { tags: [LABEL.tagFQN] },
    brake: { deletions: 1e6 },
  };
  const env = { ...lake.env, LAKELINE_LEDGER: ledger.url, LAKELINE_CONFIG: tempConfig(config) };
  const workers = await openWorkers(turn, catalog, FUNCTIONS, env);
  await workers.start();
  await workers.untilBalanced();

  const runs = chunksOf(readFileSync(input.nextFile, 'utf8').trimEnd().split('\n'), 2);
  const tables = turn.sized(ACTIVE_TABLES);
  let sent = 0;
  async function sendNext(): Promise<void> {
    const [isRun, turns] = [sent % 2 === 1, Math.floor(sent++ / 2)];
    const events = isRun ? again(runs[turns % runs.length] ?? []) : [await lake.commit(turns % tables)];
    await workers.kafka.send(workers.inbox, events);
  }
  const queue = (count: number) =>
    workers.drain(count, () => pMap(Array(count), sendNext, { concurrency: CALLS_AT_ONCE }));
  await queue(2 * tables);
  assert(
    workers.log().some((line) => line.function === 'monitor' && line.key?.includes('.db0.')),
    'No table is monitored',
  );
  const known = await copyTables(ledger.url, Math.ceil(turn.sized(TABLES) / tables) - 1);
  assert(known >= turn.sized(TABLES), `The ledger has ${known} tables`);
  await queue(2 * tables);
  const samples: Record<string, Sample> = { backlog: await queue(2 * tables) };
  const rate = turn.options.rate ?? LOAD * rateOf(samples.backlog as Sample);

  const source: string = input.expected.edges[0].from;
  let isTagged = false;
  async function flipTag(): Promise<void> {
    isTagged = !isTagged;
    await setLabels(catalog, source, isTagged ? [LABEL] : []);
    const entity = { type: 'table', fqn: `${services.hive}.${source}` };
    await workers.post('/functions/propagate', JSON.stringify({ only: 'changes', entity }));
  }
  for (const name of NAMES) {
    ledger.take();
    const [began, count] = [performance.now(), Math.round(rate * turn.sized(PART_SECONDS))];
    const sending: unknown[] = [];
    const sample = await workers.watch(count, async () => {
      for (let index = 0; index < count; index++) {
        await sleep(Math.max(0, began + (1000 * index) / rate - performance.now()));
        sending.push(sendNext(), index % Math.ceil(rate * SECONDS_APART) === 0 && flipTag());
      }
      await Promise.all(sending);
    });
    samples[name] = { ...sample, ...ledger.take() };
    console.error(name, JSON.stringify({ ...samples[name], routes: undefined }));
  }
  if (!isTagged) await flipTag();
  await workers.drain(1);
  await lake.check(catalog);
  await checkRuns(catalog, input, Math.floor(sent / 2));
  const { columns } = await catalog.client.table(`${services.hive}.${input.expected.edges[0].to}`);
  assert(
    columns[0].tags?.some(({ labelType }: Json) => labelType === 'Propagated'),
    'The tag has not gone on',
  );
  return samples;
};

export const soak: Workload = {
  summary: 'An hour of commits and runs with monitors and propagation on, on a ledger of 100,000 tables',
  sides: () => ({ [OURS]: { run: mixed } }),
  prepare: runsOf,
  figures(of) {
    // The worker is still warming up in the first part.
    const [early, last] = [of(OURS, NAMES[1]), of(OURS, NAMES.at(-1))];
    const growth = (name: string, measure: (sample: Sample) => number | undefined, atMost: number) =>
      figureOf(`${name}, last part over second`, ratios(last, early, measure), { atMost });
    return [
      growth('CPU', ({ cpuSeconds }) => cpuSeconds, 1.1),
      growth('peak memory', ({ peakMib }) => peakMib, 1.1),
      growth('mean delay', ({ meanMs }) => meanMs, 1.25),
      figureOf(
        'peak MiB',
        last.map(({ peakMib }) => Number(peakMib)),
        { under: WORKER_MIB },
      ),
    ];
  },
};
