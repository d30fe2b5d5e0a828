// Stands in for Knative Serving, for one Service: a fixed address that holds requests until a pod is ready.
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { shortName } from '../stack/chart/objects.ts';
import { Pod, type Surroundings } from '../stack/chart/pod.ts';
import { freePort } from '../stack/server-process.ts';
import type { Json } from '../support/catalog.ts';
import type { Env, Reply } from '../support/lakeline.ts';

const RESTART_DELAY_MS = 1000;

export interface ServiceSetting extends Surroundings {
  /** Sent by `get` and `post`. */
  token: string;
  /** Variables that replace the rendered ones. */
  env?: Env;
  /** A pod that had been ready has exited by itself. */
  onCrash(message: string): void;
}

/** One process stands for all of its replicas. */
export class Service {
  url = '';
  /** What its pods have printed. */
  log = '';
  private current?: { pod: Pod; port: Promise<number> };
  private held?: Promise<unknown>;
  private isClosed = false;
  private readonly server = createServer({ keepAliveTimeout: 0, maxHeaderSize: 1024 * 1024 }, (incoming, response) => {
    this.relay(incoming, response).catch((error: Error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(502).end(error.message.slice(0, 1000));
    });
  });

  constructor(
    private readonly object: Json,
    private readonly setting: ServiceSetting,
  ) {}

  get isRunning(): boolean {
    return this.current !== undefined;
  }

  async listen(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async scaleToMinimum(): Promise<void> {
    const minimum = this.object.spec.template.metadata.annotations['autoscaling.knative.dev/min-scale'];
    if (Number(minimum) > 0) await this.untilReady();
  }

  /** Starts a pod if there is none. */
  async untilReady(): Promise<void> {
    await this.activate();
  }

  /** Sends SIGKILL, and resolves once the pod is gone. Another takes its place, as in a cluster. */
  async kill(): Promise<void> {
    if (!this.current) return;
    await this.endPod('SIGKILL');
    this.replacePod();
  }

  /** Sends SIGTERM, as the autoscaler does to an idle pod. The next request starts another. */
  scaleToZero(): Promise<void> {
    return this.endPod('SIGTERM');
  }

  /** Kills the pod, and starts none until `released` settles. Requests wait. */
  async holdDown(released: Promise<unknown>): Promise<void> {
    this.held = released;
    await this.kill();
  }

  get(path: string, headers?: Record<string, string>): Promise<Reply> {
    return this.ask('GET', path, undefined, headers);
  }

  /** Text and bytes are sent as they are, and anything else as JSON. The gateway's token goes with it. */
  post(path: string, body?: unknown, headers?: Record<string, string>): Promise<Reply> {
    const isRaw = typeof body === 'string' || body instanceof Uint8Array;
    return this.ask('POST', path, isRaw ? (body as string) : JSON.stringify(body), headers);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.server.close().closeAllConnections();
    await this.endPod('SIGKILL');
  }

  private async ask(method: string, path: string, body?: string, extra?: Record<string, string>): Promise<Reply> {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${this.setting.token}`, ...extra };
    const response = await fetch(this.url + path, { method, headers, body });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, json: () => JSON.parse(text) };
  }

  private async relay(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, headers, url: path } = incoming;
    const outgoing = request({ host: '127.0.0.1', port: await this.activate(), path, method, headers, agent: false });
    response.once('close', () => outgoing.destroy());
    // A pod may answer, and close, before it has read the whole request.
    incoming.pipe(outgoing.on('error', () => incoming.resume()));
    const [answer] = await once(outgoing, 'response');
    await pipeline(answer, response.writeHead(answer.statusCode, answer.headers));
  }

  private async activate(): Promise<number> {
    await this.held;
    if (this.isClosed) throw new Error('The Service is closed');
    this.current ??= this.startPod();
    return this.current.port;
  }

  private startPod(): { pod: Pod; port: Promise<number> } {
    const print = (text: string) => {
      this.log += text;
      this.setting.print?.(text);
    };
    const pod = new Pod(this.object.spec.template.spec, { ...this.setting, print });
    const port = freePort().then((free) => pod.serve(free, this.setting.env).then(() => free));
    const crashed = () => `The pod of ${shortName(this.object)} exited by itself:\n${pod.log.slice(-3000)}`;
    void port
      .then(
        () => pod.ended().then(crashed),
        () => undefined,
      )
      .then(async (crash) => {
        if (this.current?.pod !== pod) return;
        if (crash) this.setting.onCrash(crash);
        await this.endPod('SIGKILL');
        await sleep(RESTART_DELAY_MS, undefined, { ref: false });
        this.replacePod();
      });
    return { pod, port };
  }

  /** A start that fails is in the log, and is tried again. */
  private replacePod(): void {
    this.activate().catch(() => {});
  }

  private async endPod(signal: NodeJS.Signals): Promise<void> {
    const { current } = this;
    this.current = undefined;
    await current?.pod.stop(signal);
  }
}
