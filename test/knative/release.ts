// Runs the rendered chart with no Kubernetes: its Broker, Triggers, KafkaSinks and KafkaSources on Knative's own data
// plane, and its Services and hooks as local processes.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { render } from '../stack/chart/helm.ts';
import { mainEnvOf, named, ofKind, shortName } from '../stack/chart/objects.ts';
import { Pod, type Surroundings } from '../stack/chart/pod.ts';
import { freePort, type ServerControl } from '../stack/server-process.ts';
import { type KnativePart, runKnative } from '../stack/servers.ts';
import type { Json } from '../support/catalog.ts';
import { type Env, tempFolder } from '../support/lakeline.ts';
import { type Subscription, startAtEnd } from './consumer-groups.ts';
import { Contracts } from './contracts.ts';
import { onSchedule, ping } from './pings.ts';
import { Service } from './service.ts';

const BROKER_INGRESS = 'kafka-broker-ingress';

export interface InstallOptions {
  /** A checkout of knative-extensions/eventing-kafka-broker. */
  source: string;
  /** Each layer is a file's path or the values themselves. Later ones win. */
  values: (string | object)[];
  /** The Secrets that the values name. */
  secrets: Json[];
  /** The folder that gets a log for each Service, hook and part of Knative. */
  logs: string;
  /** `later` leaves the Triggers to `startTriggers`. Until then the Broker takes events that none will deliver. */
  triggers?: 'now' | 'later';
  /** `manual` leaves the PingSources to `ping`. */
  pings?: 'scheduled' | 'manual';
  /** Variables that replace a Service's rendered ones. */
  envOf?(service: string): Env;
}

/** Objects go by their names less the release's, such as `gateway`. */
export interface Release {
  objects: Json[];
  /** The gateway's. */
  token: string;
  receiverUrl: string;
  /** The consumer groups of the Triggers and KafkaSources, and Lakeline's own on the source topics. */
  subscriptions: Subscription[];
  /** One message for each pod that exited by itself. */
  crashes: string[];
  service(name: string): Service;
  /** A process of Knative's, to `kill()` and `restart()`. */
  part(name: KnativePart): ServerControl;
  startTriggers(): Promise<void>;
  /** Fires a PingSource once, and gives the status of the answer. */
  ping(name: string): Promise<number>;
  /** Runs a task while no Service has a pod. */
  whileStopped(task: () => unknown): Promise<void>;
  stop(): Promise<void>;
}

export async function installChart(options: InstallOptions): Promise<Release> {
  const { source, logs } = options;
  const objects = await render(...options.values);
  const port = await freePort();
  const receiverUrl = `http://127.0.0.1:${port}`;
  const services = new Map<string, Service>();
  const parts = new Map<KnativePart, ServerControl>();
  const schedules: (() => void)[] = [];
  const crashes: string[] = [];

  const logOf = (name: string) => (text: string) => appendFileSync(join(logs, `${name}.log`), text);
  const service = (name: string) => services.get(name) ?? missing(`Service ${name}`);
  const urlOf = (name: string) =>
    name === BROKER_INGRESS ? receiverUrl : service(shortName({ metadata: { name } })).url;
  const find: Surroundings['find'] = async (kind, name) =>
    ofKind([...options.secrets, ...objects], kind).find(({ metadata }) => metadata.name === name);
  const contracts = new Contracts(objects, receiverUrl, urlOf);
  const tokenSecret = mainEnvOf(named(objects, 'KnativeService', 'gateway')).LAKELINE_TOKEN;
  const token = atob((await find('Secret', tokenSecret.name)).data[tokenSecret.key]);

  async function runHooks(event: string): Promise<void> {
    const weightOf = ({ metadata }: Json) => Number(metadata.annotations['helm.sh/hook-weight']);
    const jobs = ofKind(objects, 'Job').filter(({ metadata }) => metadata.annotations['helm.sh/hook'].includes(event));
    for (const job of jobs.sort((one, other) => weightOf(one) - weightOf(other))) {
      const pod = new Pod(job.spec.template.spec, { find, urlOf, print: logOf(`hook-${shortName(job)}`) });
      if (!(await pod.complete())) throw new Error(`The hook ${shortName(job)} failed:\n${pod.log}`);
    }
  }

  async function startPart(part: KnativePart, resources: Json[], fromEnd: Json[] = []): Promise<void> {
    if (parts.has(part)) throw new Error(`The ${part} has been started already`);
    await settled(fromEnd.flatMap((one) => subscriptionsOf(one).map((own) => startAtEnd(one.bootstrapServers, own))));
    const contract = join(tempFolder(), 'data');
    writeFileSync(contract, JSON.stringify({ generation: 1, resources }));
    parts.set(part, await runKnative(part, { source, port, contract, logFile: join(logs, `knative-${part}.log`) }));
  }

  const startTriggers = () => startPart('dispatcher', contracts.triggers(), contracts.triggers());
  const fire = (pingSource: Json) => ping(pingSource, contracts.addressOf(pingSource.spec.sink));

  function schedule(pingSource: Json): () => void {
    const note = (outcome: unknown) =>
      logOf('pings')(`${new Date().toISOString()} ${shortName(pingSource)} ${outcome}\n`);
    return onSchedule(pingSource.spec.schedule, () =>
      fire(pingSource)
        .then(note, note)
        .catch(() => {}),
    );
  }

  async function stop(): Promise<void> {
    for (const cancel of schedules) cancel();
    await Promise.all([...parts.values()].map((part) => part.stop()));
    await Promise.all([...services.values()].map((one) => one.close()));
  }

  try {
    for (const object of ofKind(objects, 'KnativeService')) {
      const name = shortName(object);
      const onCrash = (message: string) => crashes.push(message);
      const setting = { find, urlOf, token, onCrash, print: logOf(name), env: options.envOf?.(name) };
      services.set(name, new Service(object, setting));
      await service(name).listen();
    }
    await runHooks('pre-install');
    await settled([
      startPart('receiver', contracts.ingresses()),
      startPart('source', contracts.sources(), contracts.sources('latest')),
      options.triggers !== 'later' && startTriggers(),
      ...[...services.values()].map((one) => one.scaleToMinimum()),
    ]);
    if (options.pings !== 'manual') schedules.push(...ofKind(objects, 'PingSource').map(schedule));
    await runHooks('post-install');
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    objects,
    token,
    receiverUrl,
    subscriptions: [
      ...[...contracts.triggers(), ...contracts.sources()].flatMap(subscriptionsOf),
      ...ofKind(objects, 'KnativeService').flatMap(ownSubscriptionsOf),
    ],
    crashes,
    service,
    part: (name) => parts.get(name) ?? missing(`running ${name}`),
    startTriggers,
    ping: (name) => fire(named(objects, 'PingSource', name) ?? missing(`PingSource ${name}`)),
    async whileStopped(task) {
      let release = () => {};
      const released = new Promise<void>((resolve) => {
        release = resolve;
      });
      try {
        await Promise.all([...services.values()].map((one) => one.holdDown(released)));
        await task();
      } finally {
        release();
      }
    },
    stop,
  };
}

function subscriptionsOf({ topics, egresses }: Json): Subscription[] {
  return topics.flatMap((topic: string) =>
    egresses.map(({ consumerGroup }: Json) => ({ group: consumerGroup, topic })),
  );
}

function ownSubscriptionsOf(service: Json): Subscription[] {
  const { KAFKA_SOURCE_TOPICS: topics, KAFKA_TOPIC_PREFIX: prefix } = mainEnvOf(service);
  return (topics?.split(',') ?? []).map((topic: string) => ({ group: `${prefix}.sources`, topic }));
}

/** Fails only once all have ended, so that nothing starts after the clean-up. */
async function settled(tasks: unknown[]): Promise<void> {
  for (const result of await Promise.allSettled(tasks)) if (result.status === 'rejected') throw result.reason;
}

function missing(what: string): never {
  throw new Error(`The release has no ${what}`);
}
