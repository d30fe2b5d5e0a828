import { request } from 'undici';
import type { Difference } from './facts.ts';
import { headersFor, offer, type Step } from './steps.ts';
import type { Endpoint, Setting } from './workers.ts';

/** The default of OpenLineage's HTTP transport. */
const SPARK_TIMEOUT_MS = 5000;

/** Tries until an event is acknowledged. In direct mode it tries once, as Spark does. */
export class Sender {
  readonly unacknowledged: Difference[] = [];
  private readonly underWay = new Set<Promise<unknown>>();
  private isHeld = false;

  constructor(
    private readonly setting: Setting,
    private readonly entry: () => Endpoint,
  ) {}

  async send(step: Step): Promise<void> {
    const { mode, watch } = this.setting;
    if (mode !== 'direct') {
      while (!(await offer(this.entry(), step))) await watch.pause(250);
      return;
    }
    while (this.isHeld) await watch.pause();
    const sending = this.sendOnce(step);
    this.underWay.add(sending);
    const found = await sending;
    this.underWay.delete(sending);
    if (!found) return;
    const fact = `unacknowledged event ${this.unacknowledged.length + 1}, for ${step.kind}, at ${new Date().toISOString()}`;
    this.unacknowledged.push({ fact, verdict: 'lost', expected: '2xx', found, between: 'the sender and a worker' });
  }

  /** Runs the task once the sends under way have ended, and starts none meanwhile. */
  async whileHeld(task: () => Promise<void>): Promise<void> {
    this.isHeld = true;
    await Promise.all(this.underWay);
    await task();
    this.isHeld = false;
  }

  /** Gives what went wrong, if anything did. */
  private async sendOnce({ path, body }: Step): Promise<string | undefined> {
    try {
      const reply = await request(this.entry().url + path, {
        method: 'POST',
        headers: headersFor(path),
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(this.setting.senderTimeoutMs ?? SPARK_TIMEOUT_MS),
        // A kept connection may close just as it is used again.
        reset: true,
      });
      const text = await reply.body.text();
      return reply.statusCode < 300 ? undefined : `${reply.statusCode} ${text}`;
    } catch (error) {
      return String(error);
    }
  }
}
