import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchServer, type Server } from '../support/lakeline.ts';
import type { FaultProxy } from './fault-proxy.ts';
import type { Setting, Workers } from './workers.ts';

const NAMES = ['worker-0', 'worker-1', 'worker-2'];
const CHANNELS = ['delta', 'lineage', 'dbt', 'govern', 'nessie', 'iceberg'];

/** Three `serve` processes on one ledger, and on one broker if there is any. */
export async function startPlainWorkers(setting: Setting, proxy: FaultProxy): Promise<Workers> {
  const { site, kafka, postgres, dice, watch, logs } = setting;
  const servers = new Map<string, Server>();
  const serverOf = (name: string) => servers.get(name) as Server;

  async function start(name: string): Promise<void> {
    const server = await launchServer({
      ...site.env,
      OPENMETADATA_URL: proxy.urlFor(name),
      LAKELINE_LEDGER: postgres.url,
      LAKELINE_FUNCTIONS: [...CHANNELS, 'reconcile'].join(','),
      ...(kafka && {
        KAFKA_BROKERS: kafka.brokers,
        KAFKA_TOPIC_PREFIX: site.name,
        KAFKA_TOPIC_PARTITIONS: `${NAMES.length}`,
      }),
    });
    servers.set(name, server);
  }

  async function kill(name: string): Promise<void> {
    const { code, stderr } = await serverOf(name).kill();
    appendFileSync(join(logs, `${name}.log`), stderr);
    if (code !== null) throw new Error(`${name} had exited by itself, with ${code}:\n${stderr.slice(-3000)}`);
  }

  async function untilReady(): Promise<void> {
    for (const name of NAMES)
      while ((await serverOf(name).get('/health/readiness')).status !== 200) await watch.pause();
  }

  const startAll = () => Promise.all(NAMES.map(start)).then(untilReady);
  const stop = async () => void (await Promise.all(NAMES.map(kill)));

  await startAll();
  return {
    subscriptions: (kafka ? CHANNELS : []).map((one) => ({
      group: `${site.name}.${one}`,
      topic: `${site.name}.${one}`,
    })),
    entry: () => serverOf(dice.pick(NAMES)),
    reconciler: () => serverOf('worker-0'),
    victimOf: (blow, name = dice.pick(NAMES)) =>
      blow === 'worker killed' ? { kill: () => kill(name), restart: () => start(name) } : undefined,
    untilReady,
    async whileStopped(task) {
      await stop();
      await task();
      await startAll();
    },
    stop,
  };
}
