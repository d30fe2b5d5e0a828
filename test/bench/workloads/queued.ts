import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../support/lakeline.ts';
import { countFigure, OURS, type Side, type Turn, type Workload } from '../harness/bench.ts';
import { createTables, openCatalog } from '../harness/catalog.ts';
import { checkEach } from '../harness/checks.ts';
import { afterAppends, checkTotals, fqnAt, newTable, notificationOf } from '../harness/delta.ts';
import { delaysOf, figureOf } from '../harness/figures.ts';

import { openWorkers } from '../harness/workers.ts';
import { lineageRuns } from './lineage.ts';

const COMMITS = 1000;
const QUEUED_RUNS = 5000;
const PROBES = 10;
const PROBE_PAUSE_MS = 200;
const LOOK_EVERY_MS = 20;

/** The catalog knows the table, and then a worker comes back to find its commits queued. */
const burstOfCommits: Side = async (turn) => {
  const [table, catalog] = [await newTable(turn), await openCatalog(turn)];
  const workers = await openWorkers(turn, catalog, ['delta'], table.env);
  async function commit(versions: number[]): Promise<void> {
    await checkEach(versions, table.append);
    await workers.kafka.send(
      workers.inbox,
      versions.map((version) => ({ value: notificationOf(table.location, version) })),
    );
  }
  await commit([0]);
  await workers.start();
  await workers.drain(1);
  await workers.stop();

  const count = turn.sized(COMMITS);
  await commit(Array.from({ length: count }, (_, index) => index + 1));
  const startUp = await workers.start();
  const sample = await workers.drain(count);
  await checkTotals(catalog, table.location, afterAppends(count + 1));
  return { '': { ...sample, ...startUp } };
};

export const burst: Workload = {
  summary: '1,000 commits to one table, queued in Kafka',
  sides: () => ({ [OURS]: { run: burstOfCommits } }),
  figures: (of) => [countFigure('catalog writes', of(OURS), ({ writes }) => writes, 20)],
};

const queuedRuns = (turn: Turn) => lineageRuns(turn, turn.sized(QUEUED_RUNS));

/** A worker starts on the backlog, and then commits are posted to it one by one, as MinIO's webhook would. */
const commitsBehindLineage: Side = async (turn) => {
  const [input, table, catalog] = [await queuedRuns(turn), await newTable(turn), await openCatalog(turn)];
  await createTables(catalog, input.expected);
  const workers = await openWorkers(turn, catalog, ['delta', 'lineage'], table.env);
  async function delayOf(version: number): Promise<number> {
    await table.append(version);
    const began = performance.now();
    await workers.post('/s3', notificationOf(table.location, version));
    const path = `/tables/name/${fqnAt(catalog, table.location)}?fields=extension`;
    await workers.until(
      async () => (await catalog.client.get(path))?.extension?.deltaVersion === version,
      LOOK_EVERY_MS,
    );
    return performance.now() - began;
  }
  await workers.start();
  await workers.untilBalanced();
  await delayOf(0);
  await workers.drain(1);
  await workers.stop();

  await workers.kafka.sendFile(workers.inbox, input.file);
  await workers.start();
  await workers.untilBalanced();
  const delays: number[] = [];
  const sample = await catalog.measure(async () => {
    const began = performance.now();
    while (delays.length < PROBES && (await workers.backlog()) > 0) {
      delays.push(await delayOf(delays.length + 1));
      await sleep(PROBE_PAUSE_MS);
    }
    return { units: delays.length, seconds: (performance.now() - began) / 1000, peakMib: workers.peakMib() };
  });
  assert(delays.length > 0, 'The backlog was gone before the first commit');
  await eventually(() => checkTotals(catalog, table.location, afterAppends(delays.length + 1)));
  // The catalog's calls are nearly all the backlog's.
  return { '': { ...sample, calls: undefined, writes: undefined, ...delaysOf(delays) } };
};

export const backlog: Workload = {
  summary: "One table's commits while 10,000 lineage events are queued",
  sides: () => ({ [OURS]: { run: commitsBehindLineage } }),
  prepare: queuedRuns,
  figures: (of) => [
    figureOf(
      'slowest commit, ms',
      of(OURS).map(({ worstMs }) => Number(worstMs)),
      { under: 1000 },
    ),
  ],
};
