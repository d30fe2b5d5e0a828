/**
 * A STAND-IN for Marquez, written from the source of 0.51.1 and never compared with a running server.
 * It keeps the traps of the real listing: ties change places between requests, `totalCount` counts events that are
 * never listed, the default range ends in 2030, the default order is newest first, and duplicates are stored.
 */
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

interface Answer {
  status: number;
  body: string;
}

export interface MarquezStandIn {
  url: string;
  /** Every stored event, in order of arrival. */
  events(): unknown[];
  /** Stores events as a POST would. */
  store(events: unknown[]): void;
  clear(): void;
  requests: { method: string; url: URL; authorization?: string }[];
  /** While set, it is asked first, and what it returns replaces the real answer. */
  intercept?: (url: URL) => Answer | undefined;
  close(): Promise<void>;
}

export async function startMarquez({ token }: { token?: string } = {}): Promise<MarquezStandIn> {
  let rows: { event: unknown; time: bigint; isRunEvent: boolean }[] = [];
  let shuffleState = 1;

  function store(events: unknown[]): void {
    for (const event of events) {
      const { eventTime, run, job, dataset } = event as Record<string, unknown>;
      if (!job && !dataset) throw new Error('job must not be null');
      rows.push({ event, time: microseconds(String(eventTime)), isRunEvent: run !== undefined });
    }
  }

  function nextTieBreak(): number {
    shuffleState = (shuffleState * 48_271) % 2_147_483_647;
    return shuffleState;
  }

  function list(query: URLSearchParams): Answer {
    const after = microseconds(query.get('after') ?? '1970-01-01T00:00:00Z');
    const before = microseconds(query.get('before') ?? '2030-01-01T00:00:00Z');
    const direction = query.get('sortDirection')?.toLowerCase() === 'asc' ? 1 : -1;
    const limit = Number(query.get('limit') ?? 100);
    const offset = Number(query.get('offset') ?? 0);
    if (limit !== (limit | 0) || limit < 0) throw new Error('limit must be a 32-bit integer, at least 0');
    const inRange = rows.filter(({ time }) => after <= time && time < before);
    const events = inRange
      .filter(({ isRunEvent }) => isRunEvent)
      .map((row) => ({ ...row, tieBreak: nextTieBreak() }))
      .sort((a, b) => direction * Number(a.time - b.time) || a.tieBreak - b.tieBreak)
      .slice(offset, offset + limit)
      .map(({ event }) => event);
    return { status: 200, body: JSON.stringify({ events, totalCount: inRange.length }) };
  }

  async function answer(request: IncomingMessage): Promise<Answer> {
    const url = new URL(request.url ?? '/', standIn.url);
    const { method = 'GET', headers } = request;
    const body = await text(request);
    standIn.requests.push({ method, url, authorization: headers.authorization });
    const intercepted = standIn.intercept?.(url);
    if (intercepted) return intercepted;
    if (token && headers.authorization !== `Bearer ${token}`) return refusal(401, 'Unauthorized');
    if (method === 'GET' && url.pathname === '/api/v1/events/lineage') return list(url.searchParams);
    if (method !== 'POST' || url.pathname !== '/api/v1/lineage') return refusal(404, 'HTTP 404 Not Found');
    if (!headers['content-type']?.startsWith('application/json')) return refusal(415, 'Unsupported Media Type');
    try {
      store([JSON.parse(body)]);
      return { status: 201, body: '' };
    } catch (error) {
      return refusal(422, String(error));
    }
  }

  const server = createServer(async (request, response) => {
    const { status, body } = await answer(request).catch((error) => refusal(400, String(error)));
    response.writeHead(status, { 'content-type': 'application/json' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const standIn: MarquezStandIn = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    events: () => rows.map(({ event }) => event),
    store,
    clear() {
      rows = [];
      shuffleState = 1;
      standIn.requests = [];
      standIn.intercept = undefined;
    },
    requests: [],
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return standIn;
}

function refusal(code: number, message: string): Answer {
  return { status: code, body: JSON.stringify({ code, message }) };
}

/** As PostgreSQL stores a time: rounded to microseconds. No zone means UTC. */
function microseconds(time: string): bigint {
  const nanoseconds = BigInt((/\.(\d+)/.exec(time)?.[1] ?? '').padEnd(9, '0'));
  const seconds = time.replace(/\.\d+/, '');
  const milliseconds = Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(seconds) ? seconds : `${seconds}Z`);
  if (Number.isNaN(milliseconds)) throw new Error(`${time} is not a time`);
  return BigInt(milliseconds) * 1000n + (nanoseconds + 500n) / 1000n;
}
