import { pino } from 'pino';
import { openAccess } from '../../../runtime/access/access.ts';
import { Delivery } from '../../../runtime/delivery/delivery.ts';
import { addGauges } from '../../../runtime/delivery/gauges.ts';
import { createApp } from '../../../runtime/http/app.ts';
import type { Json } from '../../support/catalog.ts';
import { hostOf } from '../../support/gateway.ts';
import { inProcess, type WorkerOptions } from '../../support/in-process.ts';
import { seriesIn } from '../../support/metrics.ts';

/** The whole app in direct mode, with no socket. */
export async function openHost(options?: WorkerOptions) {
  const { services } = inProcess().worker(options);
  const lines: Json[] = [];
  const log = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
  const host = hostOf(services, log);
  addGauges(host, new AbortController().signal);
  const access = await openAccess({}, services.config, { hostname: '127.0.0.1', allowAnonymous: false });
  const delivery = new Delivery(host);
  const app = createApp(host, delivery, access);
  return {
    host,
    access,
    delivery,
    app,
    lines,
    post: async (path: string, body: unknown, type = 'application/json') =>
      app.request(path, { method: 'POST', body: JSON.stringify(body), headers: { 'content-type': type } }),
    scrape: async () => seriesIn(await (await app.request('/metrics')).text()),
  };
}
