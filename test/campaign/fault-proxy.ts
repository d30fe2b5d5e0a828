import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { SandboxRequest, SandboxResponse } from '../sandbox/index.ts';
import type { Dice } from '../unit/lineage/histories.ts';

export type Backend = (request: SandboxRequest) => SandboxResponse | Promise<SandboxResponse>;

const REFUSALS = ['catalog 429', 'catalog 503', 'dropped connection'] as const;
const FORWARDED = ['authorization', 'content-type', 'accept', 'if-match'];

/** What becomes of every call meanwhile. One that hangs is reset when the outage ends. */
export type Outage = '503' | '503 or hang';

export interface Hooks {
  count(fault: string): void;
  /** Before a write goes to the catalog. */
  beforeWrite(request: SandboxRequest): Promise<void>;
  /** The catalog has applied a write, and the worker has not heard so yet. */
  afterWrite(worker: string, request: SandboxRequest, reply: SandboxResponse): Promise<void>;
}

/** Stands before the catalog and breaks a share of the calls. Each worker has a path of its own in it. */
export class FaultProxy {
  /** How many writes the catalog has applied. */
  writes = 0;
  reads = 0;
  isCalm = false;
  /** While it is true, the next refusal is the last. */
  isCalming = false;
  private outage?: Outage;
  private readonly unanswered: IncomingMessage[] = [];
  private untilRefusal = 20;
  private untilLostReply = 10;
  private refusals = 0;
  private readonly server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    this.relay(request, response).catch(() => response.destroy());
  });

  constructor(
    private readonly backend: Backend,
    private readonly dice: Dice,
    private readonly hooks: Hooks,
  ) {}

  async listen(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
  }

  urlFor(worker: string): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/${worker}`;
  }

  goDown(outage: Outage): void {
    this.outage = outage;
  }

  comeUp(): void {
    this.outage = undefined;
    for (const { socket } of this.unanswered.splice(0)) if (!socket.destroyed) socket.resetAndDestroy();
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async relay(incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const [, worker = '', path = ''] = /^\/([\w-]+)(.*)$/.exec(incoming.url ?? '') ?? [];
    const headers = FORWARDED.flatMap((name) => (incoming.headers[name] ? [[name, `${incoming.headers[name]}`]] : []));
    const request = {
      method: `${incoming.method}`,
      path,
      headers: Object.fromEntries(headers),
      body: await text(incoming),
    };
    if (this.outage === '503 or hang' && (this.unanswered.length === 0 || this.dice.oneIn(2))) {
      return this.unanswered.push(incoming);
    }
    const refusal = this.outage ? 'catalog 503' : this.nextRefusal();
    if (refusal) this.hooks.count(refusal);
    if (refusal === 'dropped connection') return incoming.socket.resetAndDestroy();
    if (refusal) return response.writeHead(refusal === 'catalog 429' ? 429 : 503).end();

    const isWrite = request.method !== 'GET';
    if (isWrite) await this.hooks.beforeWrite(request);
    else this.reads++;
    const reply = await this.backend(request);
    if (isWrite && reply.status < 400) {
      this.writes++;
      await this.hooks.afterWrite(worker, request, reply);
      if (!this.isCalm && --this.untilLostReply === 0) {
        this.untilLostReply = 1 + this.dice.below(60);
        this.hooks.count('lost reply');
        return response.destroy();
      }
    }
    return response.writeHead(reply.status, reply.headers).end(reply.body);
  }

  /** The kinds take turns, so that a short campaign meets them all. */
  private nextRefusal(): (typeof REFUSALS)[number] | undefined {
    if (this.isCalm || --this.untilRefusal > 0) return undefined;
    this.isCalm = this.isCalming;
    this.untilRefusal = 1 + this.dice.below(200);
    return REFUSALS[this.refusals++ % REFUSALS.length];
  }
}
