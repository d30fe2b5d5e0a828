import { createEvent, type LakeEvent } from '../events/envelope.ts';
import { InvalidInput, TooLarge } from '../events/errors.ts';
import { hasSendersId } from '../events/origin.ts';
import { allOf, groupBy } from '../shared/collections.ts';
import type { LakeFunction } from '../shared/function.ts';
import { Applier } from './applier.ts';
import { NO_FUNCTION } from './metrics.ts';
import { noteEvent, type Observers } from './monitoring/event-log.ts';
import { UNREADABLE } from './parking.ts';
import type { Mode, Queue } from './queue.ts';
import { type Job, jobsFor } from './routing.ts';
import type { Services } from './services.ts';
import { giveUp, holding, park } from './setbacks.ts';

export interface Host extends Observers {
  services: Services;
  /** The functions that run in this process. */
  functions: LakeFunction[];
  mode: Mode;
}

/**
 * Turns outcomes into delivery. Its methods resolve once an event may be acknowledged: it is queued, applied
 * or parked. In an outage they wait, if given a signal to wait until, and otherwise throw `Unavailable`.
 */
export class Delivery {
  private readonly applier: Applier;

  constructor(private readonly host: Host) {
    this.applier = new Applier(host, (jobs, holdUntil) => this.submit(jobs, holdUntil));
  }

  /** The jobs in an event from outside. One that holds none, such as the notice of a data file, is noted. */
  jobsFor(event: LakeEvent): Job[] {
    const jobs = jobsFor(event, this.host.services);
    if (jobs.length === 0)
      noteEvent(this.host, 'ignored', NO_FUNCTION, event, {}, hasSendersId(event) ? 'info' : 'debug');
    return jobs;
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

  /** Applies the jobs here, whether or not there is a queue. */
  applyAll(jobs: Job[], holdUntil?: AbortSignal): Promise<void> {
    return this.applier.applyAll(jobs, holdUntil);
  }

  park(fn: LakeFunction | undefined, event: LakeEvent, error: unknown, holdUntil?: AbortSignal): Promise<void> {
    return park(this.host, fn, event, error, holdUntil);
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
    const { tracing } = this.host;
    const { name } = jobs[0].fn;
    const events = jobs.map(({ event }) => event);
    const send = async (marked: LakeEvent[]): Promise<void> => {
      const publish = (): Promise<void> => queue.publish(name, marked);
      // The queue has its own deadline, and a sender waits no longer than that.
      await (holdUntil ? holding(this.host, name, marked, publish, holdUntil) : publish());
      for (const event of marked) noteEvent(this.host, 'queued', name, event);
    };
    try {
      await (tracing ? tracing.publish(name, events, send) : send(events));
    } catch (error) {
      if (!(error instanceof TooLarge)) giveUp(this.host, name, events, error, holdUntil);
      if (jobs.length === 1) return this.applier.apply(jobs[0], holdUntil, true);
      for (const job of jobs) await this.enqueue(queue, [job], holdUntil);
    }
  }
}
