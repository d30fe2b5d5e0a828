// Lakeline's HTTP server inside the test's own process, on the sandbox catalog and a ledger in memory.
import { once } from 'node:events';
import { createServer as createPlainServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Logger, pino } from 'pino';
import { onTestFinished } from 'vitest';
import { FUNCTIONS } from '../../functions/index.ts';
import { openAccess } from '../../runtime/access/access.ts';
import { createServer } from '../../runtime/cli/serve.ts';
import { Delivery } from '../../runtime/delivery/delivery.ts';
import { drain } from '../../runtime/delivery/drain.ts';
import type { Host, Mode } from '../../runtime/delivery/host.ts';
import { Outages } from '../../runtime/delivery/outages.ts';
import { entries } from '../../runtime/invocation/backlog-entries.ts';
import type { Services } from '../../runtime/invocation/services.ts';
import { Metrics } from '../../runtime/monitoring/metrics.ts';
import { deadLetters } from '../../shared/ledger/dead-letters.ts';
import type { Json } from './catalog.ts';
import { inProcess, type WorkerOptions } from './in-process.ts';

export const STRUCTURED = { 'content-type': 'application/cloudevents+json' };
export const BATCH = { 'content-type': 'application/cloudevents-batch+json' };

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

export const cloudEvent = (type: string, data: unknown = {}, more: object = {}) => ({
  ...{ specversion: '1.0', id: '1', source: '/test', type, data },
  ...more,
});

/** Listens on loopback until the test ends, and gives the URL. */
export async function listening(given: Server | RequestListener): Promise<string> {
  const server = typeof given === 'function' ? createPlainServer(given) : given;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function hostOf(services: Services, log: Logger, mode: Mode = { name: 'direct' }): Host {
  const outages = new Outages(services.ledger);
  return { services, functions: FUNCTIONS, switchedOff: [], log, metrics: new Metrics(), mode, outages };
}

/** It lasts until the test ends. */
export async function gateway(
  config: object = {},
  { mode, switchedOff = [], ...clients }: WorkerOptions & Partial<Pick<Host, 'mode' | 'switchedOff'>> = {},
) {
  const site = inProcess(config);
  /** Every row that was ever written to the ledger, as text. */
  const stored: string[] = [];
  const { services } = site.worker(clients);
  const { store } = services.ledger;
  const commit = store.commit.bind(store);
  store.commit = (writes, ...rest) => {
    stored.push(...writes.map((write) => JSON.stringify(write)));
    return commit(writes, ...rest);
  };
  const logged: string[] = [];
  const log = pino({ level: 'trace' }, { write: (line) => void logged.push(line) });
  const host = { ...hostOf(services, log, mode), switchedOff };
  const access = await openAccess(services.env, services.config, { hostname: '127.0.0.1', allowAnonymous: false, log });
  const delivery = new Delivery(host);
  const url = await listening(createServer(host, delivery, access));

  async function ask(path: string, init: RequestInit) {
    const response = await fetch(url + path, init);
    const text = await response.text();
    const json: Json = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  }
  return {
    ...site,
    url,
    stored,
    logged,
    delivery,
    /** Applies the backlog in the background, as `serve` does. */
    drain() {
      const stopping = new AbortController();
      const draining = drain(host, delivery.backlog, stopping.signal);
      onTestFinished(() => Promise.all([stopping.abort(), draining]).then(() => {}));
    },
    /** How many events it holds, by function. */
    backlog: async () => Object.fromEntries((await site.ledger.sizes(entries)).map(({ group, rows }) => [group, rows])),
    get: (path: string, headers = {}) => ask(path, { headers }),
    /** Text, bytes and streams are sent as they are, and anything else as JSON. Waits for tries that outlast the answer. */
    async post(path: string, body: unknown = {}, headers = {}) {
      const isRaw = typeof body === 'string' || body instanceof Uint8Array || body instanceof ReadableStream;
      const reply = await ask(path, {
        method: 'POST',
        headers,
        body: isRaw ? body : JSON.stringify(body),
        duplex: 'half',
      });
      await delivery.backlog.idle();
      return reply;
    },
    async letters(): Promise<Json[]> {
      const letters = [];
      for await (const letter of site.ledger.scan(deadLetters)) letters.push(letter);
      return letters;
    },
  };
}
