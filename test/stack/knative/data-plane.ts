// Stands in for Knative, on real Kafka, by what the chart's objects say: the ingress of a Broker and a KafkaSink,
// the dispatcher of Triggers and KafkaSources, and an activator that starts a Service on its first request.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Json } from '../../support/catalog.ts';
import { named, ofKind, shortName, targetOf } from '../chart/objects.ts';
import { Pod, type Surroundings } from '../chart/pod.ts';
import { freePort } from '../server-process.ts';
import { dispatch, type Fate, send } from './dispatcher.ts';
import { consume, openProducer } from './kafka.ts';
import { type Event, fromRecord, fromRequest, toRecord } from './messages.ts';

const BROKER_INGRESS = 'kafka-broker-ingress';
const MAX_EVENT_BYTES = 1024 * 1024;

export interface Delivery {
  /** The Trigger or KafkaSource, by its short name. */
  by: string;
  event: Event;
  /** One for each try; undefined for no connection. */
  statuses: (number | undefined)[];
  fate?: Fate;
}

export interface DataPlane {
  deliveries: Delivery[];
  /** The names of Services that take no connection. */
  unreachable: Set<string>;
  urlOf(service: string): string;
  /** Fires a PingSource once, and gives the status of the answer. */
  ping(name: string): Promise<number | undefined>;
  logs(): string;
  stop(): Promise<void>;
}

export async function startDataPlane(objects: Json[], cluster: Omit<Surroundings, 'urlOf'>): Promise<DataPlane> {
  const deliveries: Delivery[] = [];
  const unreachable = new Set<string>();
  const started = new Map<string, { pod: Pod; port: Promise<number> }>();
  const stopping = new AbortController();
  const producer = await openProducer();
  const server = createServer((incoming, response) => {
    route(incoming, response).catch(() => response.writeHead(503).end());
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const urlOf = (name: string) => `http://127.0.0.1:${(server.address() as AddressInfo).port}/${name}`;
  const addressOf = (destination: Json) => urlOf(targetOf(objects, destination).metadata.name);
  const topicOf = ({ metadata }: Json): string => metadata.annotations['kafka.eventing.knative.dev/external.topic'];
  const find = (kind: string, name?: string) => ofKind(objects, kind).find(({ metadata }) => metadata.name === name);

  async function route(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, host = '', path = ''] = /^\/([\w-]+)(.*)$/.exec(incoming.url ?? '') ?? [];
    const body = await buffer(incoming);
    if (unreachable.has(host)) return void response.destroy();
    const service = find('KnativeService', host);
    if (!service) return void response.writeHead(await store(host, path, fromRequest(incoming.headers, body))).end();
    const { method, headers } = incoming;
    const target = { host: '127.0.0.1', port: await activate(service), path: path || '/', method, headers };
    const [answer] = await once(request(target).end(body), 'response');
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  }

  async function store(host: string, path: string, event: Event | undefined): Promise<number> {
    const broker = ofKind(objects, 'Broker').find(({ metadata }) => path === `/${metadata.namespace}/${metadata.name}`);
    const topic = host === BROKER_INGRESS ? broker && topicOf(broker) : find('KafkaSink', host)?.spec.topic;
    if (!topic) return 404;
    if (!event) return 400;
    if ((event.data?.length ?? 0) > MAX_EVENT_BYTES) return 503;
    await producer.send({ topic, acks: -1, messages: [toRecord(event)] });
    return 202;
  }

  function activate({ metadata, spec }: Json): Promise<number> {
    stopping.signal.throwIfAborted();
    const running = started.get(metadata.name);
    if (running) return running.port;
    const pod = new Pod(spec.template.spec, { ...cluster, urlOf });
    const port = freePort().then((free) => pod.serve(free).then(() => free));
    started.set(metadata.name, { pod, port });
    return port;
  }

  function subscribe(object: Json, topics: string[], from: string) {
    const { filter, subscriber, sink, delivery } = object.spec;
    return consume(topics, from, async (topic, partition, record) => {
      const event = fromRecord(topic, partition, record);
      if (Object.entries(filter?.attributes ?? {}).some(([name, value]) => event.attributes[name] !== value)) return;
      const entry: Delivery = { by: shortName(object), event, statuses: [] };
      deliveries.push(entry);
      entry.fate = await dispatch(event, {
        url: addressOf(subscriber ?? sink),
        delivery,
        deadLetterUrl: delivery.deadLetterSink && addressOf(delivery.deadLetterSink),
        onAnswer: ({ status }) => entry.statuses.push(status),
        signal: stopping.signal,
      });
    });
  }

  const consumers = await Promise.all([
    ...ofKind(objects, 'Trigger').map((one) => subscribe(one, [topicOf(find('Broker', one.spec.broker))], 'latest')),
    ...ofKind(objects, 'KafkaSource').map((one) => subscribe(one, one.spec.topics, one.spec.initialOffset)),
  ]);

  const staysUp = ({ spec }: Json) => spec.template.metadata.annotations['autoscaling.knative.dev/min-scale'] !== '0';
  await Promise.all(ofKind(objects, 'KnativeService').filter(staysUp).map(activate));

  return {
    deliveries,
    unreachable,
    urlOf,
    async ping(name) {
      const { contentType, data, sink } = named(objects, 'PingSource', name).spec;
      const source = `/apis/v1/namespaces/lake/pingsources/${name}`;
      const attributes = { specversion: '1.0', id: randomUUID(), source, type: 'dev.knative.sources.ping' };
      return (await send({ attributes, contentType, data: Buffer.from(data) }, addressOf(sink))).status;
    },
    logs: () => [...started].map(([name, { pod }]) => `${name}:\n${pod.log}`).join('\n'),
    async stop() {
      stopping.abort();
      await Promise.allSettled([...started.values()].map(({ port }) => port));
      await Promise.all([...started.values()].map(({ pod }) => pod.stop()));
      await Promise.all(consumers.map((consumer) => consumer.stop()));
      await producer.disconnect();
      server.close().closeAllConnections();
    },
  };
}
