import { connect as connectPlain, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { ISocketFactoryArgs, Kafka, LogEntry, SASLOptions } from 'kafkajs';
import type { Logger } from 'pino';
import { messageOf } from '../../shared/util/errors.ts';
import { kafkajs } from './patched-kafkajs.ts';
import type { KafkaSettings } from './settings.ts';

const KEEP_ALIVE_MS = 30_000;

/**
 * A kafkajs client that can be thrown away at any moment. kafkajs's own `disconnect` waits for requests that a dead
 * broker never answers, so this one owns the sockets. Its retries are few and short: callers retry with a new client.
 */
export class Client {
  readonly kafka: Kafka;
  readonly #sockets = new Set<Socket>();
  readonly #onConnectionLost: (() => void) | undefined;
  #destroyed = false;

  constructor(settings: KafkaSettings, log: Logger, onConnectionLost?: () => void) {
    this.#onConnectionLost = onConnectionLost;
    const forward = (entry: LogEntry): void => {
      if (!this.#destroyed) forwardLogEntry(log, entry);
    };
    this.kafka = new kafkajs.Kafka({
      clientId: settings.topicPrefix,
      brokers: settings.brokers,
      ssl: settings.tls,
      sasl: settings.sasl as SASLOptions | undefined,
      connectionTimeout: 3000,
      requestTimeout: 10_000,
      // Each try to connect takes the next broker of the list.
      retry: { retries: Math.max(3, settings.brokers.length), initialRetryTime: 50, maxRetryTime: 100 },
      socketFactory: (address: ISocketFactoryArgs): Socket => this.#openSocket(address),
      logLevel: kafkajs.logLevel.INFO,
      logCreator: (): typeof forward => forward,
    });
  }

  /** Fails every request in flight, and every later one. */
  async destroy(): Promise<void> {
    this.#destroyed = true;
    // kafkajs gives up its requests and timers on an error, but does not notice a quiet close.
    // Node reads the error's stack, and to make one it would parse the source maps: a stall of 100 ms.
    const error = Object.assign(new Error('The client was closed'), { stack: '' });
    for (const socket of this.#sockets) socket.destroy(error);
    await Promise.all([...this.#sockets].map((socket) => new Promise((resolve) => socket.once('close', resolve))));
  }

  #openSocket({ host, port, ssl, onConnect }: ISocketFactoryArgs): Socket {
    if (this.#destroyed) throw new Error('The client was closed');
    const socket = ssl
      ? connectTls({ ...ssl, host, port, servername: isIP(host) ? undefined : host }, onConnect)
      : connectPlain({ host, port }, onConnect);
    this.#sockets.add(socket);
    const noteLoss = (): void => {
      const closedByUs = this.#destroyed || socket.writableEnded;
      if (!closedByUs) this.#onConnectionLost?.();
    };
    socket.once('end', noteLoss).once('error', noteLoss);
    socket.once('close', () => this.#sockets.delete(socket));
    // kafkajs adds a listener each time that it disconnects a socket which is already closed.
    socket.setMaxListeners(0);
    return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
  }
}

// kafkajs logs each retry and rebalance as an error. The publisher and consumer report those that matter, once.
const RETRYING_PARTS = ['Connection', 'BrokerPool', 'Producer', 'Consumer'];
const ROUTINE = /rebalancing/;

/** Passes a kafkajs entry on to pino, with only fields that cannot hold a credential or a record. */
export function forwardLogEntry(log: Logger, { namespace, label, log: entry }: LogEntry): void {
  if (label === 'DEBUG') return;
  const { broker, groupId, topic, partition, error } = entry;
  const message = messageOf(entry.message);
  const isRoutine = label === 'INFO' || RETRYING_PARTS.includes(namespace) || ROUTINE.test(message);
  const reason = error === undefined ? undefined : messageOf(error);
  log[isRoutine ? 'debug' : 'warn']({ kafkajs: namespace, broker, groupId, topic, partition, reason }, message);
}
