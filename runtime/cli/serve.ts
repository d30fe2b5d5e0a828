import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAdaptorServer } from '@hono/node-server';
import { FUNCTIONS } from '../../functions/index.ts';
import { requireConfig } from '../../shared/engine/state/config-in-use.ts';
import { isPostgresUrl } from '../../shared/ledger/open.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { messageOf, SettingsError, Unavailable } from '../../shared/util/errors.ts';
import { type Access, openAccess } from '../access/access.ts';
import { Delivery } from '../delivery/delivery.ts';
import { drain } from '../delivery/drain.ts';
import { addGauges } from '../delivery/gauges.ts';
import { type Host, openMode } from '../delivery/host.ts';
import { Outages } from '../delivery/outages.ts';
import { runTimers } from '../delivery/timers.ts';
import { readSourceTopics, startWorker } from '../delivery/worker.ts';
import { createApp } from '../http/app.ts';
import { openServices, type Services } from '../invocation/services.ts';
import { Metrics } from '../monitoring/metrics.ts';
import { openTracing } from '../monitoring/tracing.ts';
import { openLog } from '../settings/log.ts';
import { deployedFunctionsIn, functionsIn, portIn, readSettings } from '../settings/settings.ts';

const DRAIN_MS = 20_000;
const CONFIG_CHECK_MS = 2000;

export interface Running {
  url: string;
  /** Stops taking events, finishes those under way, and closes every connection. */
  stop(): Promise<void>;
}

/** Starts the gateway and the functions. */
export async function serve(env: Env, allowAnonymous = false): Promise<Running> {
  const settings = readSettings(env);
  const functions = functionsIn(env);
  const deployed = deployedFunctionsIn(env);
  const [hostname, port] = [setting(env, 'HOST') ?? '127.0.0.1', portIn(env)];
  if (setting(env, 'K_SINK') && !isPostgresUrl(settings.ledger)) {
    throw new SettingsError('Under Knative every pod must share one ledger: set LAKELINE_LEDGER to a postgres:// URL');
  }
  const log = openLog(env, 'info');
  const metrics = new Metrics(FUNCTIONS.map(({ name }) => name));
  const tracing = await openTracing(env, log);
  const services = await openServices(settings, {
    onCatalogCall: metrics.catalogCall.bind(metrics),
    wrapTransport: tracing?.transport.bind(tracing),
  });
  const access = await checkConfig(services)
    .then(() => openAccess(env, services.config, { hostname, allowAnonymous, log }))
    .catch(async (error: unknown) => {
      await services.close();
      throw error;
    });
  const mode = await openMode(env, log);
  const host: Host = {
    ...{ services, functions, log, metrics, tracing, mode },
    switchedOff: FUNCTIONS.filter((fn) => !functions.includes(fn) && !(mode.queue && deployed.includes(fn))),
    outages: new Outages(services.ledger),
  };
  const stopping = new AbortController();
  addGauges(host, stopping.signal);
  const delivery = new Delivery(host);
  const release = async (): Promise<void> => {
    await mode.queue?.close();
    await Promise.all([services.close(), tracing?.close()]);
  };

  const server = createServer(host, delivery, access);
  await once(server.listen(port, hostname), 'listening').catch(async (error: unknown) => {
    await release();
    throw new SettingsError(`Cannot listen on ${hostname}:${port}: ${messageOf(error)}`);
  });
  if (mode.name === 'kafka') {
    startWorker(host, mode.bus, delivery, mode.sourceTopics);
    void (await import('../delivery/unread-topics.ts')).listUnread(host, delivery.queuedFor, stopping.signal);
  }
  if (mode.name === 'knative' && mode.bus) readSourceTopics(host, mode.bus, delivery, mode.sourceTopics);
  const draining = drain(host, delivery.backlog, stopping.signal);
  // Under Knative a pod may scale to zero before a timer fires, so PingSources replace the timers.
  const timers = mode.name === 'knative' ? undefined : runTimers(host, delivery, stopping.signal);
  const url = `http://${hostname.includes(':') ? `[${hostname}]` : hostname}:${(server.address() as AddressInfo).port}`;
  log.info({ url, mode: mode.name, functions: functions.map(({ name }) => name) }, 'listening');

  async function stop(): Promise<void> {
    stopping.abort();
    const closed = new Promise((resolve) => server.close(resolve));
    // A connection that is busy now would otherwise stay open once it has its answer.
    const closing = setInterval(() => server.closeIdleConnections(), 50);
    const ended = Promise.all([closed, timers, draining]).then(() => delivery.backlog.idle());
    await Promise.race([ended, sleep(DRAIN_MS, undefined, { ref: false })]);
    clearInterval(closing);
    server.closeAllConnections();
    await release();
    log.info('stopped');
  }
  return { url, stop };
}

/** Does not delay the start: if the ledger is down or slow, the check is made at the first event instead. */
async function checkConfig(services: Services): Promise<void> {
  const check = requireConfig(services).catch((error: unknown) => {
    if (!(error instanceof Unavailable)) throw error;
  });
  await Promise.race([check, sleep(CONFIG_CHECK_MS, undefined, { ref: false })]);
}

export function createServer(host: Host, delivery: Delivery, access: Access): Server {
  const server = createAdaptorServer({ fetch: createApp(host, delivery, access).fetch }) as Server;
  // Longer than senders keep an idle connection: MinIO does not retry, even on a connection that we are closing.
  server.keepAliveTimeout = 10 * 60_000;
  // The time for a request to arrive whole. Its Content-Length counts against the in-flight limit from the start, so a
  // stalled sender must be cut off.
  server.requestTimeout = 60_000;
  return server;
}
