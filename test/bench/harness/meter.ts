import { once } from 'node:events';
import { type AddressInfo, connect, createServer, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';

const REQUEST_LINE = /^(GET|POST|PUT|PATCH|DELETE|HEAD) (\/\S*) HTTP\/1\.1\r\n/;

export interface Tally {
  calls: number;
  writes: number;
  replyBytes: number;
  routes: Record<string, number>;
}

/**
 * Counts and delays the calls to a catalog. It passes bytes on without parsing HTTP, so it takes little of the CPU that
 * the measured processes share. That holds for clients which await each reply before they reuse a connection.
 */
export class Meter {
  /** When the catalog last sent anything, by `performance.now()`. */
  lastReplyAt = 0;
  private tally = emptyTally();
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer({ noDelay: true }, (client) => this.relay(client));

  private constructor(
    private readonly target: URL,
    private readonly latencyMs: number,
  ) {}

  static async start(target: string, latencyMs: number): Promise<Meter> {
    const meter = new Meter(new URL(target), latencyMs);
    await once(meter.server.listen(0, '127.0.0.1'), 'listening');
    return meter;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.target.pathname.replace(/\/$/, '')}`;
  }

  /** The calls since it was last asked. */
  take(): Tally {
    const { tally } = this;
    this.tally = emptyTally();
    return tally;
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private relay(client: Socket): void {
    const { protocol, hostname: host, port } = this.target;
    const catalog =
      protocol === 'https:'
        ? connectTls({ host, port: Number(port || 443), servername: isIP(host) ? undefined : host })
        : connect({ host, port: Number(port || 80) });
    catalog.setNoDelay(true);
    client.on('data', (chunk: Buffer) => {
      const [, method, path] = REQUEST_LINE.exec(chunk.toString('latin1', 0, 4096)) ?? [];
      if (!method || !path) return catalog.write(chunk);
      this.count(method, path);
      if (this.latencyMs > 0) {
        catalog.cork();
        setTimeout(() => catalog.uncork(), this.latencyMs);
      }
      return catalog.write(chunk.toString('latin1').replace(/^host: .*/im, `host: ${this.target.host}`), 'latin1');
    });
    catalog.on('data', (chunk: Buffer) => {
      this.tally.replyBytes += chunk.length;
      this.lastReplyAt = performance.now();
      client.write(chunk);
    });
    for (const [socket, other] of [
      [client, catalog],
      [catalog, client],
    ] as const) {
      this.sockets.add(socket);
      socket.on('error', () => other.destroy());
      socket.on('close', () => this.sockets.delete(socket) && other.end());
    }
  }

  private count(method: string, path: string): void {
    const route = routeOf(method, path);
    this.tally.calls++;
    if (method !== 'GET' && method !== 'HEAD') this.tally.writes++;
    this.tally.routes[route] = (this.tally.routes[route] ?? 0) + 1;
  }
}

/** A call without its names and ids. A listing keeps the names of its filters. */
export function routeOf(method: string, path: string): string {
  const [route = '', query = ''] = path.replace(/^.*?\/api\/v1/, '').split('?');
  const shape = route.replace(/(?<=\/name\/)[^/]+|(?<=\/)[^/]*[\d.][^/]*/g, '*');
  const filters =
    method === 'GET' && !shape.includes('*') ? query.match(/\b(service|database|databaseSchema)(?==)/g) : null;
  return `${method} ${shape}${filters ? `?${filters.join('&')}` : ''}`;
}

function emptyTally(): Tally {
  return { calls: 0, writes: 0, replyBytes: 0, routes: {} };
}
