import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnv, tempFolder, uniqueName } from '../../support/lakeline.ts';
import { OURS, type Side, type Turn, type Workload } from '../harness/bench.ts';
import { openCatalog } from '../harness/catalog.ts';
import { delaysOf, figureOf, rateOf, ratios, type Sample } from '../harness/figures.ts';
import { generated } from '../harness/inputs.ts';
import { lakelineEnv, serve } from '../harness/lakeline.ts';
import { benchFile, cpuSecondsOf, peakMibOf, runToEnd, start, watchMachine } from '../harness/processes.ts';
import { openSenders } from '../harness/senders.ts';

const EVENTS = 15_000;
const WARM_UP = 3000;
const PACED_SECONDS = 5;
const PARTITIONS = 6;
const [HONO, KAFKAJS] = ['bare hono', 'batched kafkajs'];

/** OpenLineage COMPLETE events of about 10 KB, with their schemas and column lineage. */
export async function sampleEvents(): Promise<string[]> {
  const { folder } = await generated('lineage-runs', ['--runs', 200, '--jobs', 200, '--columns', 16]);
  const lines = readFileSync(join(folder, 'runs.ndjson'), 'utf8').split('\n');
  return lines.filter((line) => line.length >= 9000 && line.length <= 11_500 && line.includes('"COMPLETE"'));
}

/** Warms a server up, and gives a function that measures it. */
async function loadOn(turn: Turn, url: string, pid: number) {
  const senders = await openSenders(url, await sampleEvents());
  turn.defer(senders.close);
  await senders.send(turn.sized(WARM_UP));
  return async (units: number, perSecond?: number): Promise<Sample> => {
    const [began, cpuBefore, machineBusy] = [performance.now(), cpuSecondsOf(pid), watchMachine()];
    const delays = await senders.send(units, perSecond);
    const [seconds, cpuSeconds] = [(performance.now() - began) / 1000, cpuSecondsOf(pid) - cpuBefore];
    return { units, seconds, cpuSeconds, peakMib: peakMibOf(pid), machineBusy: machineBusy(), ...delaysOf(delays) };
  };
}

const hono: Side = async (turn) => {
  const server = start([process.execPath, benchFile('peers/bare-hono.js')], cleanEnv({}));
  turn.defer(server.stop);
  const measure = await loadOn(turn, await server.until(() => server.read('stdout').trim()), server.pid);
  return { '': await measure(turn.sized(EVENTS)) };
};

const kafkajs: Side = async (turn) => {
  const [kafka, topic, file] = [await turn.stack.kafka(), uniqueName('bench'), join(tempFolder(), 'events.ndjson')];
  const [warmUp, units] = [turn.sized(WARM_UP), turn.sized(EVENTS)];
  await kafka.create(topic, PARTITIONS);
  writeFileSync(file, (await sampleEvents()).join('\n'));
  const args = [benchFile('peers/batched-kafkajs.js'), kafka.brokers, topic, file, `${warmUp}`, `${units}`];
  const { stdout, peakMib } = await runToEnd([process.execPath, ...args], cleanEnv({}));
  assert.equal(await kafka.size(topic), warmUp + units, 'The records in Kafka');
  return { '': { units, peakMib, ...JSON.parse(stdout) } };
};

/** `peerRates` holds what the peers have just reached. */
function gateway(peerRates: Map<Side, number>): Side {
  return async (turn) => {
    const [kafka, prefix] = [await turn.stack.kafka(), uniqueName('bench')];
    await kafka.create(`${prefix}.lineage`, PARTITIONS);
    const settings = { KAFKA_BROKERS: kafka.brokers, KAFKA_TOPIC_PREFIX: prefix, LAKELINE_FUNCTIONS: 'none' };
    const server = await serve(turn, await lakelineEnv(turn, await openCatalog(turn), 'sqlite', settings));
    await server.until(async () => (await fetch(`${server.url}/health/readiness`)).ok);
    const measure = await loadOn(turn, `${server.url}/api/v1/lineage`, server.pid);
    const full = await measure(turn.sized(EVENTS));
    const wanted = peerRates.size > 0 ? Math.min(...peerRates.values()) / 2 : rateOf(full);
    const paced = await measure(turn.sized((wanted / 2) * PACED_SECONDS), wanted / 2);
    const acknowledged = turn.sized(WARM_UP) + full.units + paced.units;
    assert.equal(await kafka.size(`${prefix}.lineage`), acknowledged, 'The records in Kafka');
    return { 'full speed': full, paced };
  };
}

export const intake: Workload = {
  summary: 'Events of 10 KB over HTTP into Kafka, beside bare hono and batched kafkajs',
  sides() {
    const peerRates = new Map<Side, number>();
    function noting(side: Side): Side {
      return async (turn) => {
        const samples = await side(turn);
        peerRates.set(side, rateOf(samples[''] as Sample));
        return samples;
      };
    }
    return {
      [HONO]: { run: noting(hono), isPeer: true },
      [KAFKAJS]: { run: noting(kafkajs), isPeer: true },
      [OURS]: { run: gateway(peerRates) },
    };
  },
  prepare: sampleEvents,
  figures(of) {
    const [overHono = [], overKafkajs = []] = [HONO, KAFKAJS].map((peer) =>
      ratios(of(OURS, 'full speed'), of(peer), rateOf),
    );
    const overSlower = overHono.map((ratio, round) => Math.max(ratio, Number(overKafkajs[round])));
    return [
      figureOf("share of the slower peer's rate", overSlower, { atLeast: 1 / 2 }),
      figureOf(
        'p99 at half of the target rate, ms',
        of(OURS, 'paced').map(({ p99Ms }) => Number(p99Ms)),
        { under: 100 },
      ),
    ];
  },
};
