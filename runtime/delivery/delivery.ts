import { createEvent, type LakeEvent, type Queue } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { hasSendersId } from '../../events/origin.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { allOf, groupBy } from '../../shared/util/collections.ts';
import { stopsEverything } from '../../shared/util/errors.ts';
import { envelopeWithoutSecrets, UNREADABLE } from '../invocation/parking.ts';
import { type Job, jobsFor } from '../invocation/routing.ts';
import { noteEvent } from '../monitoring/event-log.ts';
import { NO_FUNCTION } from '../monitoring/metrics.ts';
import { Applier } from './applier.ts';
import { Backlog } from './backlog.ts';
import type { Host } from './host.ts';
import { NewTriggers } from './new-triggers.ts';
import { giveUp, park, waitingOut } from './setbacks.ts';
import { StaleHints } from './stale-hints.ts';

/**
 * Turns outcomes into delivery. Its methods resolve once an event may be acknowledged: it is queued, in the backlog,
 * applied or parked. Failing that, they wait until `waitUntil` aborts, or without it throw `Unavailable`.
 */
export class Delivery {
  readonly backlog: Backlog;
  readonly newTriggers: NewTriggers;
  /** The functions that events have been queued for. */
  readonly queuedFor: Set<string> = new Set();
  private readonly applier: Applier;
  private readonly staleHints: StaleHints;

  constructor(private readonly host: Host) {
    this.applier = new Applier(host, (jobs, waitUntil) => this.submit(jobs, waitUntil));
    this.backlog = new Backlog(host, this.applier);
    this.newTriggers = new NewTriggers(host.services.ledger, this.backlog);
    this.staleHints = new StaleHints(host, this.backlog);
  }

  /** The jobs in an incoming event. An event with none, such as a data file's notification, is logged as ignored. */
  jobsFor(event: LakeEvent): Job[] {
    const jobs = jobsFor({ ...envelopeWithoutSecrets(event), data: event.data }, this.host.services);
    if (jobs.length === 0)
      noteEvent(this.host, 'ignored', NO_FUNCTION, event, {}, hasSendersId(event) ? 'info' : 'debug');
    return jobs;
  }

  /** Sends new jobs to the queue or, in direct mode, to the backlog. */
  submit(jobs: Job[], waitUntil?: AbortSignal): Promise<void> {
    const { switchedOff, mode } = this.host;
    return allOf(groupBy(jobs, ({ fn }) => fn.name).values(), async (own) => {
      const [{ fn }] = own;
      if (!switchedOff.includes(fn)) return mode.queue ? this.enqueue(mode.queue, own, waitUntil) : this.applyHere(own);
      const reason = new InvalidInput(`The function ${fn.name} is switched off. Switch it on, and replay this`);
      for (const { event } of own) await this.park(fn, event, reason, waitUntil);
    });
  }

  /**
   * Applies jobs from a queue or a timer. A job that waits for a source or a lock goes to the backlog, so that it
   * blocks no other.
   */
  async applyAll(jobs: Job[], waitUntil?: AbortSignal): Promise<void> {
    const [startedAt, due] = [Date.now(), await this.staleHints.without(jobs)];
    const postponed = await this.applier.applyAll(due, waitUntil);
    const left = new Set(postponed.flatMap((one) => one.jobs));
    this.staleHints.noteRead(
      due.filter((job) => !left.has(job)),
      startedAt,
    );
    const outage = postponed.find(({ error }) => stopsEverything(error));
    if (outage) giveUp(this.host, [...left], outage.error, waitUntil);
    for (const { jobs: own, error } of postponed) {
      await this.backlog
        .setAside(own, error.message)
        .catch((failure: unknown) => giveUp(this.host, own, failure, waitUntil));
    }
  }

  park(fn: LakeFunction | undefined, event: LakeEvent, error: unknown, waitUntil?: AbortSignal): Promise<void> {
    return park(this.host, fn, event, error, waitUntil);
  }

  /** Parks input that reached no function. */
  async refuse(
    input: LakeEvent | { source: string; text: string },
    error: unknown,
    waitUntil?: AbortSignal,
  ): Promise<void> {
    const event =
      'text' in input ? createEvent({ type: UNREADABLE, source: input.source, key: '', data: input.text }) : input;
    await this.park(undefined, event, error, waitUntil);
  }

  private applyHere(jobs: [Job, ...Job[]]): Promise<void> {
    return this.backlog.submit(jobs).catch((error: unknown) => giveUp(this.host, jobs, error, undefined));
  }

  /** An event that the queue can never accept, such as an oversized one, goes through the backlog instead. */
  private async enqueue(queue: Queue, jobs: [Job, ...Job[]], waitUntil: AbortSignal | undefined): Promise<void> {
    const { tracing, mode } = this.host;
    const { name } = jobs[0].fn;
    const sent = mode.name === 'knative' ? await this.newTriggers.withCopies(name, jobs) : jobs;
    const events = sent.map(({ event }) => event);
    const send = async (marked: LakeEvent[]): Promise<void> => {
      const publish = (): Promise<void> => queue.publish(name, marked);
      // Without `waitUntil` a sender is waiting, so publish only once, within the queue's own deadline.
      await (waitUntil ? waitingOut(this.host, name, marked, publish, waitUntil) : publish());
      for (const event of marked) noteEvent(this.host, 'queued', name, event);
    };
    try {
      await (tracing ? tracing.publish(name, events, send) : send(events));
      this.queuedFor.add(name);
    } catch (error) {
      if (!(error instanceof InvalidInput)) giveUp(this.host, jobs, error, waitUntil);
      await this.newTriggers.dropCopies(sent);
      if (jobs.length === 1) return this.applyHere(jobs);
      for (const job of jobs) await this.enqueue(queue, [job], waitUntil);
    }
  }
}
