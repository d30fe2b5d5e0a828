// Stands in for a cluster's controllers: it runs what Helm creates, and reports status, which Helm waits for.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '../../support/catalog.ts';
import { type DataPlane, startDataPlane } from '../knative/data-plane.ts';
import { freePort } from '../server-process.ts';
import type { Namespace } from './api-server.ts';
import { ofKind, shortName } from './objects.ts';
import { Pod, type Surroundings } from './pod.ts';

export const KNATIVE_COLLECTIONS = [
  'serving/services',
  'brokers',
  'triggers',
  'kafkasinks',
  'kafkasources',
  'pingsources',
];

const met = (...types: string[]) => types.map((type) => ({ type, status: 'True' }));

export class Controllers {
  /** Each Job so far, in order. */
  readonly jobs: { name: string; pod: Pod }[] = [];
  /** The name of a Deployment, each time that it got a new pod. */
  readonly rollouts: string[] = [];
  readonly failures: unknown[] = [];
  private readonly seen = new Set<string>();
  private readonly deployed = new Map<string, { pod: Pod; port: number }>();
  private readonly surroundings: Surroundings;
  private readonly stopping = new AbortController();
  private readonly watching: Promise<void>;
  private knative?: DataPlane;

  constructor(private readonly namespace: Namespace) {
    this.surroundings = {
      find: (kind, name) => namespace.get(`${kind.toLowerCase()}s`, name),
      urlOf: (service) => this.urlOf(service),
      signIn: (account) => namespace.signIn(account),
    };
    this.watching = this.watch();
  }

  urlOf(service: string): string {
    const deployed = this.deployed.get(service);
    if (deployed) return `http://127.0.0.1:${deployed.port}`;
    if (!this.knative) throw new Error(`Nothing runs as ${service}`);
    return this.knative.urlOf(service);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.watching;
    const pods = [...this.jobs, ...this.deployed.values()].map(({ pod }) => pod.stop());
    await Promise.all([...pods, this.knative?.stop()]);
  }

  private async watch(): Promise<void> {
    const note = (failure: unknown) => this.failures.push(failure);
    for (; !this.stopping.signal.aborted; await sleep(250)) {
      try {
        await Promise.all((await this.changed('deployments')).map((deployment) => this.rollOut(deployment)));
        for (const job of await this.changed('jobs')) {
          if (shortName(job) === 'bootstrap-hook' && !this.knative) await this.startKnative();
          this.runJob(job).catch(note);
        }
        for (const { pod } of this.deployed.values()) await pod.syncVolumes().catch(() => {});
      } catch (failure) {
        note(failure);
      }
    }
  }

  private async changed(collection: string): Promise<Json[]> {
    return (await this.namespace.list(collection)).filter(({ metadata }) => {
      const version = `${metadata.uid} ${metadata.generation}`;
      return !this.seen.has(version) && this.seen.add(version);
    });
  }

  /** One process stands for all of a Deployment's replicas. */
  private async rollOut(deployment: Json): Promise<void> {
    const { metadata, spec } = deployment;
    await this.deployed.get(metadata.name)?.pod.stop();
    const [pod, port] = [new Pod(spec.template.spec, this.surroundings), await freePort()];
    this.deployed.set(metadata.name, { pod, port });
    await pod.serve(port);
    this.rollouts.push(shortName(deployment));
    const { replicas } = spec;
    await this.namespace.setStatus('deployments', metadata.name, {
      observedGeneration: metadata.generation,
      replicas,
      updatedReplicas: replicas,
      readyReplicas: replicas,
      availableReplicas: replicas,
      conditions: [...met('Available'), { ...met('Progressing')[0], reason: 'NewReplicaSetAvailable' }],
    });
  }

  private async runJob(job: Json): Promise<void> {
    const pod = new Pod(job.spec.template.spec, this.surroundings);
    this.jobs.push({ name: shortName(job), pod });
    const startTime = new Date().toISOString();
    const succeeded = await pod.complete().catch((failure) => void this.failures.push(failure));
    const outcome = succeeded
      ? { succeeded: 1, completionTime: new Date().toISOString(), conditions: met('SuccessCriteriaMet', 'Complete') }
      : { failed: 1, conditions: met('FailureTarget', 'Failed') };
    await this.namespace.setStatus('jobs', job.metadata.name, { startTime, ...outcome });
  }

  private async startKnative(): Promise<void> {
    const objects = (await Promise.all(KNATIVE_COLLECTIONS.map((one) => this.namespace.list(one)))).flat();
    if (ofKind(objects, 'Broker').length > 0) this.knative = await startDataPlane(objects, this.surroundings);
  }
}
