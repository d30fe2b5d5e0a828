import assert from 'node:assert/strict';
import { type Env, uniqueName } from '../../support/lakeline.ts';
import { seriesIn } from '../../support/metrics.ts';
import type { Turn } from './bench.ts';
import type { Catalog } from './catalog.ts';
import type { Sample } from './figures.ts';
import { assertNothingParked, lakelineEnv, post, type Serving, serve } from './lakeline.ts';
import { cpuSecondsOf, peakMibOf } from './processes.ts';

const PARTITIONS = 6;
const LOOK_EVERY_MS = 250;
const STALL_LIMIT_MS = 120_000;

/** Workers of these functions, which read one topic of raw events as a producer or MinIO would write them. */
export async function openWorkers(turn: Turn, catalog: Catalog, functions: string[], more: Env = {}) {
  const kafka = await turn.stack.kafka();
  const prefix = uniqueName('bench');
  const [inbox, ...channels] = ['inbox', ...functions].map((name) => `${prefix}.${name}`) as [string, ...string[]];
  await Promise.all([kafka.create(inbox), ...channels.map((topic) => kafka.create(topic, PARTITIONS))]);
  const env = await lakelineEnv(turn, catalog, 'postgres', {
    KAFKA_BROKERS: kafka.brokers,
    KAFKA_TOPIC_PREFIX: prefix,
    LAKELINE_FUNCTIONS: functions.join(','),
    ...more,
  });
  const servers: Serving[] = [];
  const first = () => servers[0] as Serving;
  const cpuSeconds = () => servers.reduce((sum, { pid }) => sum + cpuSecondsOf(pid), 0);
  const peakMib = () => Math.max(...servers.map(({ pid }) => peakMibOf(pid)));

  /** The inbox goes first: what leaves it is in a function's topic by then. */
  async function backlog(): Promise<number> {
    let events = 0;
    for (const topic of [inbox, ...channels]) events += await kafka.lag(topic, topic);
    return events;
  }

  async function start(own: Env = {}): Promise<Pick<Sample, 'startSeconds' | 'startCpuSeconds'>> {
    const began = performance.now();
    const server = await serve(turn, { ...env, ...own });
    servers.push(server);
    return { startSeconds: (performance.now() - began) / 1000, startCpuSeconds: cpuSecondsOf(server.pid) };
  }

  async function untilBalanced(): Promise<void> {
    const counts = () => Promise.all([inbox, ...channels].map((group) => kafka.members(group)));
    await first().until(async () => (await counts()).every((count) => count === servers.length), LOOK_EVERY_MS);
  }

  /** Measures from now until the catalog's last reply. Kafka is asked only while the catalog is left alone. */
  function drain(units: number, feed: () => Promise<unknown> = async () => {}): Promise<Sample> {
    return catalog.measure(async () => {
      const [began, cpuBefore] = [performance.now(), cpuSeconds()];
      await feed();
      await first().until(
        async () => {
          const quietMs = performance.now() - Math.max(began, catalog.meter.lastReplyAt);
          assert(quietMs < STALL_LIMIT_MS, `The workers stand still: ${first().read('stderr').slice(-1000)}`);
          return quietMs > LOOK_EVERY_MS && (await backlog()) === 0;
        },
        LOOK_EVERY_MS,
        Infinity,
      );
      servers.forEach(assertNothingParked);
      const seconds = (catalog.meter.lastReplyAt - began) / 1000;
      return { units, seconds, cpuSeconds: cpuSeconds() - cpuBefore, peakMib: peakMib() };
    });
  }

  /** Measures while `feed` runs, with the delays that the first worker's metrics show. */
  function watch(units: number, feed: () => Promise<unknown>): Promise<Sample> {
    const scrape = async () => seriesIn(await (await fetch(`${first().url}/metrics`)).text());
    return catalog.measure(async () => {
      const [before, began, cpuBefore] = [await scrape(), performance.now(), cpuSeconds()];
      await feed();
      const [seconds, after] = [(performance.now() - began) / 1000, await scrape()];
      const delays = (series: string, label = '') =>
        ['delta', 'lineage']
          .map((name) => `lakeline_event_delay_seconds_${series}{${label}function="${name}"}`)
          .reduce((sum, key) => sum + Number(after[key]) - (before[key] ?? 0), 0);
      const [meanMs, withinSecond] = [1000 * delays('sum'), delays('bucket', 'le="1",')].map(
        (sum) => sum / delays('count'),
      );
      return { units, seconds, cpuSeconds: cpuSeconds() - cpuBefore, peakMib: peakMib(), meanMs, withinSecond };
    });
  }

  return {
    kafka,
    inbox,
    start,
    untilBalanced,
    backlog,
    drain,
    watch,
    peakMib,
    log: () => first().log(),
    post: (path: string, body: string) => post(first().url + path, body),
    until: (look: () => unknown, everyMs: number) => first().until(look, everyMs),
    stop: () => Promise.all(servers.splice(0).map((server) => server.stop())),
  };
}
