import type { Kafka, Postgres } from '../stack/servers.ts';
import type { Json } from '../support/catalog.ts';
import { type Server, startServer } from '../support/lakeline.ts';
import type { Dice } from '../unit/lineage/histories.ts';
import { type Backend, FaultProxy } from './fault-proxy.ts';
import type { Site } from './site.ts';
import { offer, type Step } from './steps.ts';
import type { Watch } from './watch.ts';

const WORKERS = [0, 1, 2];
const OUTAGE_MS = 1000;

export type Blow = 'worker killed' | 'broker restart' | 'ledger restart' | 'catalog outage';

export interface Setting {
  site: Site;
  kafka: Kafka;
  postgres: Postgres;
  backend: Backend;
  dice: Dice;
  watch: Watch;
}

/** Three workers on one broker and one ledger, behind a fault proxy. */
export class Cluster {
  readonly faults: Record<string, number> = {};
  readonly proxy: FaultProxy;
  private readonly workers: Server[] = [];
  private atNextWrite?: (worker: number) => Promise<void>;

  constructor(private readonly setting: Setting) {
    this.proxy = new FaultProxy(setting.backend, setting.dice, {
      count: (fault) => this.count(fault),
      beforeWrite: ({ path }) => setting.site.person.interpose(path.replace('/api/v1/tables/', '').split('?')[0] ?? ''),
      afterWrite: async (worker) => this.atNextWrite?.(worker),
    });
  }

  async start(): Promise<void> {
    await this.proxy.listen();
    this.setting.watch.explain = () => this.workers.map((worker) => worker.stderr().slice(-2000)).join('\n');
    await this.startWorkers();
  }

  private async startWorkers(): Promise<void> {
    await Promise.all(WORKERS.map((worker) => this.startWorker(worker)));
    for (const worker of this.workers) {
      while ((await worker.get('/health/readiness')).status !== 200) await this.setting.watch.pause();
    }
  }

  count(fault: string): void {
    this.faults[fault] = (this.faults[fault] ?? 0) + 1;
  }

  /** Offers the event to one worker after another, until one acknowledges it. */
  async send(step: Step): Promise<void> {
    while (!(await offer(this.setting.dice.pick(this.workers), step))) await this.setting.watch.pause(250);
  }

  /** Strikes when the catalog has applied a write whose worker has not heard so, and resolves once all is up again. */
  async strike(blow: Blow): Promise<void> {
    const { kafka, postgres, dice, watch } = this.setting;
    const server = { 'broker restart': kafka, 'ledger restart': postgres }[blow as string];
    const victim = await new Promise<number>((resolve, reject) => {
      const hit = async (worker: number) => {
        this.atNextWrite = undefined;
        clearTimeout(idle);
        this.proxy.isDown = blow === 'catalog outage';
        await (blow === 'worker killed' ? this.kill(worker) : server?.kill())?.catch(reject);
        resolve(worker);
      };
      const idle = setTimeout(() => hit(dice.pick(WORKERS)), 3000);
      this.atNextWrite = hit;
    });
    this.count(blow);
    if (blow === 'worker killed') return this.startWorker(victim);
    await (server ? server.restart() : watch.pause(OUTAGE_MS));
    this.proxy.isDown = false;
  }

  async whileStopped(task: () => unknown): Promise<void> {
    await Promise.all(WORKERS.map((worker) => this.kill(worker)));
    await task();
    await this.startWorkers();
  }

  /** What `serve` does by itself each minute. Tells whether it found nothing left half done. */
  async reconcile(flags: object = {}): Promise<boolean> {
    const reply = await (this.workers[0] as Server).post('/functions/reconcile', flags);
    return reply.status === 200 && reply.json().unfinished === 0 && reply.json().failures.length === 0;
  }

  async problems(): Promise<Json[]> {
    return (await (this.workers[0] as Server).get('/problems')).json();
  }

  async stop(): Promise<void> {
    this.proxy.close();
    await Promise.all(this.workers.map((_, worker) => this.kill(worker)));
  }

  private async kill(worker: number): Promise<void> {
    const { code, stderr } = await (this.workers[worker] as Server).kill();
    if (code !== null) throw new Error(`A worker had exited by itself, with ${code}:\n${stderr.slice(-3000)}`);
  }

  private async startWorker(worker: number): Promise<void> {
    const { site, kafka, postgres } = this.setting;
    this.workers[worker] = await startServer({
      ...site.env,
      OPENMETADATA_URL: this.proxy.urlFor(worker),
      LAKELINE_LEDGER: postgres.url,
      KAFKA_BROKERS: kafka.brokers,
      KAFKA_TOPIC_PREFIX: site.name,
      KAFKA_TOPIC_PARTITIONS: `${WORKERS.length}`,
      LAKELINE_FUNCTIONS: 'delta,lineage,dbt,govern,nessie,reconcile',
    });
  }
}
