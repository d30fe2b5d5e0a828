import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../support/catalog.ts';
import { Backlog } from './backlog.ts';
import type { Blow } from './blows.ts';
import { FaultProxy, type Outage } from './fault-proxy.ts';
import { startKnativeWorkers } from './knative-workers.ts';
import { startPlainWorkers } from './plain-workers.ts';
import { Sender } from './sender.ts';
import type { Step } from './steps.ts';
import type { Setting, Victim, Workers } from './workers.ts';

const SHORT_OUTAGE_MS = 1000;
/** Longer than Spark waits for an answer. */
const LONG_OUTAGE_MS = 7000;
const LONGEST_WAIT_FOR_WRITE_MS = 3000;

/** The workers of one mode, behind a fault proxy, and the blows that strike them. */
export class Cluster {
  readonly faults: Record<string, number> = {};
  readonly exposed: Record<string, number> = {};
  readonly sender: Sender;
  /** The one under way. */
  blow?: Blow;
  /** The catalog or storage is out. */
  isInOutage = false;
  private atNextWrite?: (worker: string) => Promise<void>;
  private workers!: Workers;
  private backlog!: Backlog;
  readonly proxy: FaultProxy;

  constructor(private readonly setting: Setting) {
    this.sender = new Sender(setting, () => this.workers.entry());
    this.proxy = new FaultProxy(setting.site.catalog.backend, setting.dice, {
      count: (fault) => this.count(fault),
      beforeWrite: ({ path }) => setting.site.person.interpose(path.replace('/api/v1/tables/', '').split('?')[0] ?? ''),
      afterWrite: async (worker, request, reply) => {
        setting.history.call(worker, request, reply);
        await this.atNextWrite?.(worker);
      },
    });
  }

  async start(): Promise<void> {
    const { mode, postgres, kafka } = this.setting;
    await this.proxy.listen();
    this.workers = await (mode === 'knative' ? startKnativeWorkers : startPlainWorkers)(this.setting, this.proxy);
    this.backlog = new Backlog(postgres.url, kafka?.brokers, this.workers.subscriptions);
  }

  count(fault: string): void {
    this.setting.history.note(fault);
    this.faults[fault] = (this.faults[fault] ?? 0) + 1;
  }

  send(step: Step): Promise<void> {
    if (this.isInOutage && this.blow?.endsWith('outage')) this.expose(`sent during a ${this.blow}`, 1);
    return this.sender.send(step);
  }

  waiting(): Promise<number | Error> {
    return this.backlog.size();
  }

  /** Resolves once all is up again. */
  async strike(blow: Blow): Promise<void> {
    this.blow = blow;
    if (blow === 'catalog outage') await this.catalogOutage('503', SHORT_OUTAGE_MS);
    else if (blow === 'long catalog outage') await this.catalogOutage('503 or hang', LONG_OUTAGE_MS);
    else if (blow === 'storage outage') await this.storageOutage();
    else if (this.setting.mode === 'direct') await this.killWhileEventsWait(blow);
    else await this.kill(blow);
    this.count(blow);
    this.blow = undefined;
  }

  whileStopped(task: () => unknown): Promise<void> {
    return this.workers.whileStopped(task);
  }

  /** What `serve` does by itself each minute. Tells whether it found nothing left half done. */
  async reconcile(flags: object = {}): Promise<boolean> {
    const reply = await this.workers.reconciler().post('/functions/reconcile', flags);
    const isDone = reply.status === 200 && reply.json().unfinished === 0 && reply.json().failures.length === 0;
    if (!isDone) appendFileSync(join(this.setting.logs, 'reconcile-answers.log'), `${reply.status} ${reply.text}\n`);
    return isDone;
  }

  async problems(): Promise<Json[]> {
    return (await this.workers.entry().get('/problems')).json();
  }

  async stop(): Promise<void> {
    this.proxy.close();
    await Promise.all([this.backlog?.close(), this.workers?.stop()]);
  }

  private expose(how: string, events: number): void {
    this.exposed[how] = (this.exposed[how] ?? 0) + events;
  }

  private async catalogOutage(outage: Outage, ms: number): Promise<void> {
    this.isInOutage = true;
    await this.duringWrite(async () => this.proxy.goDown(outage));
    await this.setting.watch.pause(ms);
    this.proxy.comeUp();
    this.isInOutage = false;
  }

  private async storageOutage(): Promise<void> {
    const { site, watch } = this.setting;
    this.isInOutage = true;
    await site.minio.kill();
    await watch.pause(LONG_OUTAGE_MS);
    await site.minio.restart();
    this.isInOutage = false;
  }

  private async kill(blow: Blow): Promise<void> {
    const { kafka, postgres } = this.setting;
    const server = { 'broker restart': kafka, 'ledger restart': postgres }[blow as string];
    const victim = await this.duringWrite(async (writer) => {
      const chosen = server ?? (this.workers.victimOf(blow, writer) as Victim);
      this.expose('in the ledger at a kill', await this.backlog.stored());
      await chosen.kill();
      return chosen;
    });
    await victim.restart();
  }

  /** A sender that never retries cannot reach a dead process. So events pile up behind a catalog that is out, and it pauses. */
  private async killWhileEventsWait(blow: Blow): Promise<void> {
    this.proxy.goDown('503');
    this.isInOutage = true;
    await this.setting.watch.pause(2 * SHORT_OUTAGE_MS);
    await this.sender.whileHeld(async () => {
      this.proxy.comeUp();
      await this.kill(blow);
      await this.workers.untilReady();
    });
    this.isInOutage = false;
  }

  /** Acts when the catalog has applied a write whose worker has not heard so, or after a while without any. */
  private duringWrite<Result>(act: (writer?: string) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const hit = (writer?: string) => {
        this.atNextWrite = undefined;
        clearTimeout(idle);
        return act(writer).then(resolve, reject);
      };
      const idle = setTimeout(hit, LONGEST_WAIT_FOR_WRITE_MS);
      this.atNextWrite = hit;
    });
  }
}
