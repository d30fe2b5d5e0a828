import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAdaptorServer } from '@hono/node-server';
import { FUNCTIONS } from '../functions/index.ts';
import { reconcile } from '../functions/reconcile/index.ts';
import { messageOf, SettingsError } from '../shared/errors.ts';
import type { LakeFunction } from '../shared/function.ts';
import { Delivery, type Host } from './delivery.ts';
import { isLoopback } from './http/access.ts';
import { createApp } from './http/app.ts';
import { readKafkaSettings } from './kafka/settings.ts';
import { openLog } from './log.ts';
import { Metrics } from './metrics.ts';
import { functionNamed, manualJob } from './routing.ts';
import { openServices } from './services.ts';
import { type Env, readSettings, setting, tokenSetting } from './settings.ts';
import { startWorker } from './worker.ts';

const RECONCILE_EVERY_MS = 60_000;
const DRAIN_MS = 20_000;

export interface Running {
  url: string;
  /** Stops taking events, finishes those under way, and lets go of everything. */
  stop(): Promise<void>;
}

/** Starts the gateway and the functions. */
export async function serve(env: Env, allowAnonymous = false): Promise<Running> {
  const settings = readSettings(env);
  const kafka = readKafkaSettings(env);
  const functions = functionsIn(env);
  const { hostname, port, token } = listenerIn(env, allowAnonymous);
  if (setting(env, 'K_SINK'))
    throw new SettingsError('K_SINK is set, but this release does not publish to a Knative sink');
  const log = openLog(env, 'info');
  const metrics = new Metrics();
  const services = await openServices(settings, {
    onCatalogCall: (method, status): void => metrics.catalogCall(method, status),
  });
  const bus = kafka && (await import('./kafka/bus.ts')).openBus(kafka, log);
  const host: Host = { services, functions, log, metrics, bus };
  const delivery = new Delivery(host);

  const server = createAdaptorServer({ fetch: createApp(host, delivery, token).fetch }) as Server;
  // Longer than senders keep an idle connection: MinIO tries only once, even on one that we are closing.
  server.keepAliveTimeout = 10 * 60_000;
  await once(server.listen(port, hostname), 'listening').catch(async (error: unknown) => {
    await Promise.all([bus?.close(), services.close()]);
    throw new SettingsError(`Cannot listen on ${hostname}:${port}: ${messageOf(error)}`);
  });
  if (bus) startWorker(host, bus, delivery, kafka.sourceTopics);
  const stopping = new AbortController();
  const reconciling = functions.includes(reconcile) ? keepReconciling(delivery, stopping.signal) : undefined;
  const url = `http://${hostname.includes(':') ? `[${hostname}]` : hostname}:${(server.address() as AddressInfo).port}`;
  log.info({ url, mode: bus ? 'kafka' : 'direct', functions: functions.map(({ name }) => name) }, 'listening');

  async function stop(): Promise<void> {
    stopping.abort();
    const closed = new Promise((resolve) => server.close(resolve));
    // A connection that is busy now would otherwise stay open once it has its answer.
    const closing = setInterval(() => server.closeIdleConnections(), 50);
    await Promise.race([Promise.all([closed, reconciling]), sleep(DRAIN_MS, undefined, { ref: false })]);
    clearInterval(closing);
    server.closeAllConnections();
    await bus?.close();
    await services.close();
    log.info('stopped');
  }
  return { url, stop };
}

/** At start, for what a crash left; then every minute, in whichever worker comes first. */
async function keepReconciling(delivery: Delivery, signal: AbortSignal): Promise<void> {
  for (let data = {}; !signal.aborted; data = { unlessRunWithinMs: RECONCILE_EVERY_MS * 0.9 }) {
    // Delivery holds the job through an outage and parks a failure, so only the abort is left to catch.
    await delivery.applyAll([manualJob(reconcile, data)], signal).catch(() => {});
    await sleep(RECONCILE_EVERY_MS, undefined, { signal }).catch(() => {});
  }
}

function functionsIn(env: Env): LakeFunction[] {
  const names = setting(env, 'LAKELINE_FUNCTIONS')?.toLowerCase();
  if (names === undefined) return FUNCTIONS;
  const wanted = names.split(/[\s,]+/).filter((name) => name !== '' && name !== 'none');
  const unknown = wanted.find((name) => !functionNamed(name));
  if (unknown === undefined) return FUNCTIONS.filter(({ name }) => wanted.includes(name));
  throw new SettingsError(
    `LAKELINE_FUNCTIONS names ${unknown}. There are: ${FUNCTIONS.map(({ name }) => name).join(', ')}`,
  );
}

function listenerIn(env: Env, allowAnonymous: boolean): { hostname: string; port: number; token?: string } {
  const hostname = setting(env, 'HOST') ?? '127.0.0.1';
  const port = setting(env, 'PORT') ?? '8080';
  const token = tokenSetting(env, 'LAKELINE_TOKEN');
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535)
    throw new SettingsError('PORT must be a number from 0 to 65535');
  const allowed = allowAnonymous || setting(env, 'LAKELINE_ALLOW_ANONYMOUS')?.toLowerCase() === 'true';
  if (token === undefined && !isLoopback(hostname) && !allowed) {
    throw new SettingsError(
      `Anyone who can reach ${hostname} could write to the catalog. Set LAKELINE_TOKEN, or LAKELINE_ALLOW_ANONYMOUS=true`,
    );
  }
  return { hostname, port: Number(port), token };
}
