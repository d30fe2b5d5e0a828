import pLimit, { type LimitFunction } from 'p-limit';
import type { Logger } from 'pino';
import { createEvent, type LakeEvent } from '../events/envelope.ts';
import { InvalidInput, TooLarge } from '../events/errors.ts';
import { FUNCTIONS } from '../functions/index.ts';
import { groupBy } from '../shared/collections.ts';
import { deadLetters } from '../shared/dead-letters.ts';
import { messageOf, Unavailable } from '../shared/errors.ts';
import type { LakeFunction } from '../shared/function.ts';
import { type Hooks, type Patience, persist } from './invoke.ts';
import type { Metrics } from './metrics.ts';
import { invokeAndUnpark, letterFor, replay, UNREADABLE } from './parking.ts';
import type { Mode, Queue } from './queue.ts';
import { type Job, jobOf } from './routing.ts';
import type { Services } from './services.ts';

/** For each function, so that one's backlog never delays another. */
const EVENTS_AT_ONCE = 8;

export interface Host {
  services: Services;
  /** The functions that run in this process. */
  functions: LakeFunction[];
  log: Logger;
  metrics: Metrics;
  mode: Mode;
}

/**
 * Turns outcomes into delivery. Its methods resolve once an event may be acknowledged: it is queued, applied
 * or parked. In an outage they wait, if given a signal to wait until, and otherwise throw `Unavailable`.
 */
export class Delivery {
  private readonly limits: Map<LakeFunction, LimitFunction>;

  constructor(private readonly host: Host) {
    this.limits = new Map(FUNCTIONS.map((fn) => [fn, pLimit(EVENTS_AT_ONCE)]));
  }

  /** Queues the jobs if there is a queue, and else applies them. */
  async submit(jobs: Job[], holdUntil?: AbortSignal): Promise<void> {
    const { functions, mode } = this.host;
    if (mode.queue) {
      const { queue } = mode;
      return allOf(groupBy(jobs, ({ fn }) => fn.name).values(), (own) => this.enqueue(queue, own, holdUntil));
    }
    for (const { fn, event } of jobs.filter((job) => !functions.includes(job.fn))) {
      await this.park(
        fn,
        event,
        new InvalidInput(`LAKELINE_FUNCTIONS leaves ${fn.name} out, and there is no queue`),
        holdUntil,
      );
    }
    await this.applyAll(
      jobs.filter(({ fn }) => functions.includes(fn)),
      holdUntil,
    );
  }

  /** Jobs of one key go in order, and different keys side by side. */
  async applyAll(jobs: Job[], holdUntil?: AbortSignal): Promise<void> {
    await allOf(groupBy(jobs, ({ fn, event }) => `${fn.name} ${event.partitionkey}`).values(), async (ofKey) => {
      const distinct = ofKey[0].fn.coalesces
        ? [...groupBy(ofKey, ({ event }) => JSON.stringify(event.data)).values()].map(([first]) => first)
        : ofKey;
      this.host.metrics.count(ofKey[0].fn.name, 'coalesced', ofKey.length - distinct.length);
      for (const job of distinct) await this.apply(job, holdUntil);
    });
  }

  /** Parks input that reached no function. */
  async refuse(
    input: LakeEvent | { source: string; text: string },
    error: unknown,
    holdUntil?: AbortSignal,
  ): Promise<void> {
    const event =
      'text' in input ? createEvent({ type: UNREADABLE, source: input.source, key: '', data: input.text }) : input;
    await this.park(undefined, event, error, holdUntil);
  }

  /** An event that is too large for the queue is applied here and now. */
  private async enqueue(queue: Queue, jobs: [Job, ...Job[]], holdUntil: AbortSignal | undefined): Promise<void> {
    const publish = (): Promise<void> =>
      queue.publish(
        jobs[0].fn.name,
        jobs.map(({ event }) => event),
      );
    try {
      // The queue has its own deadline, and a sender waits no longer than that.
      await (holdUntil ? persist(publish, this.patience(holdUntil)) : publish());
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      if (jobs.length === 1) return this.apply(jobs[0], holdUntil, true);
      for (const job of jobs) await this.enqueue(queue, [job], holdUntil);
    }
  }

  private async apply(job: Job, holdUntil: AbortSignal | undefined, emitted = false): Promise<void> {
    const { services, log, metrics } = this.host;
    const { fn, event } = job;
    const limit = this.limits.get(fn) as LimitFunction;
    let writes = 0;
    const hooks = this.hooksFor(holdUntil, () => writes++);
    const attempt = async (): Promise<void> => {
      holdUntil?.throwIfAborted();
      await invokeAndUnpark(services, job, hooks);
    };
    try {
      // The function that emitted an event keeps its own turn meanwhile, and might otherwise wait for itself.
      await persist(emitted ? attempt : (): Promise<void> => limit(attempt), this.patience(holdUntil));
    } catch (error) {
      if (error instanceof Unavailable || holdUntil?.aborted) throw error;
      return this.park(fn, event, error, holdUntil);
    }
    metrics.applied(fn.name, event.time);
    const isIdlePoll = writes === 0 && fn.timers !== undefined;
    log[isIdlePoll ? 'debug' : 'info']({ function: fn.name, id: event.id, key: event.partitionkey, writes }, 'applied');
  }

  private hooksFor(holdUntil: AbortSignal | undefined, report: Hooks['report']): Hooks {
    const { services, log, mode } = this.host;
    const hooks: Hooks = {
      manual: false,
      report,
      emit: (event): Promise<void> =>
        mode.queue ? this.submit([jobOf(event)], holdUntil) : this.apply(jobOf(event), holdUntil, true),
      replay: (letter): Promise<boolean> => replay(services, letter, hooks),
      fail: (subject, error): void => log.warn({ subject, reason: messageOf(error) }, 'failed'),
      progress: (): void => holdUntil?.throwIfAborted(),
    };
    return hooks;
  }

  /** Stores an event as a dead letter. */
  async park(fn: LakeFunction | undefined, event: LakeEvent, error: unknown, holdUntil?: AbortSignal): Promise<void> {
    const { services, mode, log, metrics } = this.host;
    const letter = letterFor(fn, event, error);
    const functionName = fn?.name ?? 'none';
    await persist(async () => {
      await services.ledger.commit([deadLetters.put(letter)]);
      await mode.bus?.publishDeadLetter({ event, reason: letter.reason, functionName }).catch((refusal: unknown) => {
        // The ledger has the letter, and the topic only a copy.
        if (!(refusal instanceof TooLarge)) throw refusal;
      });
    }, this.patience(holdUntil));
    metrics.count(functionName, 'parked');
    log.warn({ function: fn?.name, id: event.id, deadLetter: letter.id, reason: letter.reason }, 'parked');
  }

  private patience(holdUntil: AbortSignal | undefined): Patience {
    return { holdUntil, onWait: (error): void => this.host.log.warn({ reason: error.message }, 'waiting') };
  }
}

/** Lets every task end before it throws, so that none goes on behind a batch that was given up. */
async function allOf<Item>(items: Iterable<Item>, task: (item: Item) => Promise<void>): Promise<void> {
  const results = await Promise.allSettled([...items].map(task));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
