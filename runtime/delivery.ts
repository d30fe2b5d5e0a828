import pLimit, { type LimitFunction } from 'p-limit';
import { createEvent, type LakeEvent } from '../events/envelope.ts';
import { InvalidInput, TooLarge } from '../events/errors.ts';
import { hasSendersId } from '../events/origin.ts';
import { FUNCTIONS } from '../functions/index.ts';
import { chunksOf, groupBy } from '../shared/collections.ts';
import { deadLetters } from '../shared/dead-letters.ts';
import { messageOf, Unavailable } from '../shared/errors.ts';
import type { LakeFunction } from '../shared/function.ts';
import { type Hooks, invoke, persist } from './invoke.ts';
import { type EventOutcome, NO_FUNCTION } from './metrics.ts';
import { noteEvent, type Observers } from './monitoring/event-log.ts';
import { invokeAndUnpark, letterFor, replay, UNREADABLE } from './parking.ts';
import type { Mode, Queue } from './queue.ts';
import { type Job, jobOf, jobsFor, MANUAL_SOURCE } from './routing.ts';
import type { Services } from './services.ts';

/** For each function, so that one's backlog never delays another. */
const EVENTS_AT_ONCE = 8;
const EVENTS_IN_TURN = 100;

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
  private readonly limits: Map<LakeFunction, LimitFunction>;

  constructor(private readonly host: Host) {
    this.limits = new Map(FUNCTIONS.map((fn) => [fn, pLimit(EVENTS_AT_ONCE)]));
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

  /** Jobs of one key go in order, and different keys side by side. */
  async applyAll(jobs: Job[], holdUntil?: AbortSignal): Promise<void> {
    await allOf(groupBy(jobs, ({ fn, event }) => `${fn.name} ${event.partitionkey}`).values(), async (ofKey) => {
      const turns = turnsOf(ofKey);
      for (const [index, turn] of turns.entries()) {
        const [job, ...others] = turn;
        const isBatch = others.length > 0 && !job.fn.coalesces;
        await (isBatch ? this.applyTogether(turn, holdUntil) : this.apply(job, holdUntil, false, others)).catch(
          (error: unknown) => {
            const behind = [...(isBatch ? [] : others), ...turns.slice(index + 1).flat()].map(({ event }) => event);
            this.giveUp(job.fn.name, behind, error, holdUntil);
          },
        );
      }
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
    const { tracing } = this.host;
    const { name } = jobs[0].fn;
    const events = jobs.map(({ event }) => event);
    const send = async (marked: LakeEvent[]): Promise<void> => {
      const publish = (): Promise<void> => queue.publish(name, marked);
      // The queue has its own deadline, and a sender waits no longer than that.
      await (holdUntil ? this.persist(name, marked, publish, holdUntil) : publish());
      for (const event of marked) noteEvent(this.host, 'queued', name, event);
    };
    try {
      await (tracing ? tracing.publish(name, events, send) : send(events));
    } catch (error) {
      if (!(error instanceof TooLarge)) this.giveUp(name, events, error, holdUntil);
      if (jobs.length === 1) return this.apply(jobs[0], holdUntil, true);
      for (const job of jobs) await this.enqueue(queue, [job], holdUntil);
    }
  }

  /** If they fail together, each is tried on its own, so that only those at fault are parked. */
  private async applyTogether(jobs: [Job, ...Job[]], holdUntil: AbortSignal | undefined): Promise<void> {
    const { services, metrics } = this.host;
    const [first, ...others] = jobs;
    const { fn } = first;
    const events = jobs.map(({ event }) => event);
    let writes = 0;
    const hooks = this.hooksFor(holdUntil, () => writes++);
    const attempt = async (): Promise<void> => {
      holdUntil?.throwIfAborted();
      await invoke(services, { ...first, later: events.slice(1) }, hooks);
    };
    const applied = ({ event }: Job, details: object): EventOutcome => {
      metrics.applied(fn.name, event.time);
      noteEvent(this.host, 'applied', fn.name, event, details);
      return 'applied';
    };
    try {
      await this.traced(first, async () => {
        await this.persist(fn.name, events, () => (this.limits.get(fn) as LimitFunction)(attempt), holdUntil);
        return applied(first, { writes });
      });
    } catch (error) {
      if (error instanceof Unavailable || holdUntil?.aborted) this.giveUp(fn.name, events, error, holdUntil);
      for (const job of jobs) await this.apply(job, holdUntil, false);
      return;
    }
    for (const job of others) await this.traced(job, async () => applied(job, { writes: 0, with: first.event.id }));
  }

  /** `twins` say the same as the job, and are settled by it. */
  private apply(job: Job, holdUntil: AbortSignal | undefined, emitted: boolean, twins: Job[] = []): Promise<void> {
    return this.traced(job, async () => {
      const outcome = await this.applyOrPark(job, holdUntil, emitted);
      for (const twin of twins) {
        await this.traced(twin, async () => {
          noteEvent(this.host, 'coalesced', twin.fn.name, twin.event, { into: job.event.id });
          return 'coalesced';
        });
      }
      return outcome;
    });
  }

  private async traced({ fn, event }: Job, task: () => Promise<EventOutcome>): Promise<void> {
    const { tracing } = this.host;
    await (tracing ? tracing.process(fn.name, event, task) : task());
  }

  private async applyOrPark(job: Job, holdUntil: AbortSignal | undefined, emitted: boolean): Promise<EventOutcome> {
    const { services, metrics } = this.host;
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
      await this.persist(fn.name, [event], emitted ? attempt : (): Promise<void> => limit(attempt), holdUntil);
    } catch (error) {
      if (error instanceof Unavailable || holdUntil?.aborted) this.giveUp(fn.name, [event], error, holdUntil);
      await this.park(fn, event, error, holdUntil);
      return 'parked';
    }
    metrics.applied(fn.name, event.time);
    const isIdlePoll = writes === 0 && fn.timers !== undefined && event.source === MANUAL_SOURCE;
    noteEvent(this.host, 'applied', fn.name, event, { writes }, isIdlePoll ? 'debug' : 'info');
    return 'applied';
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
    const { services, mode } = this.host;
    const letter = letterFor(fn, event, error);
    const functionName = fn?.name ?? NO_FUNCTION;
    const store = async (): Promise<void> => {
      await services.ledger.commit([deadLetters.put(letter)]);
      await mode.bus?.publishDeadLetter({ event, reason: letter.reason, functionName }).catch((refusal: unknown) => {
        // The ledger has the letter, and the topic only a copy.
        if (!(refusal instanceof TooLarge)) throw refusal;
      });
    };
    await this.persist(functionName, [event], store, holdUntil).catch((failure: unknown) =>
      this.giveUp(functionName, [event], failure, holdUntil),
    );
    noteEvent(this.host, 'parked', functionName, event, { deadLetter: letter.id, reason: letter.reason });
  }

  /** Notes the events as waiting for as long as an outage holds the task up. */
  private async persist(
    name: string,
    events: LakeEvent[],
    task: () => Promise<void>,
    holdUntil: AbortSignal | undefined,
  ): Promise<void> {
    const { waiting } = this.host.metrics;
    let held = 0;
    const onWait = ({ message }: Unavailable): void => {
      held = events.length;
      waiting.inc({ function: name }, held);
      for (const event of events) noteEvent(this.host, 'waiting', name, event, { reason: message });
    };
    try {
      await persist(task, { holdUntil, onWait });
    } finally {
      if (held > 0) waiting.dec({ function: name }, held);
    }
  }

  /** The events are not acknowledged, so their sender or the queue hands them over again. */
  private giveUp(name: string, events: LakeEvent[], error: unknown, holdUntil: AbortSignal | undefined): never {
    const outcome = holdUntil?.aborted ? 'interrupted' : 'refused';
    for (const event of events) noteEvent(this.host, outcome, name, event, { reason: messageOf(error) });
    throw error;
  }
}

/** What one run of the function settles: equal hints, a batch, or else one event. */
function turnsOf(ofKey: [Job, ...Job[]]): [Job, ...Job[]][] {
  const { coalesces, runAll } = ofKey[0].fn;
  if (coalesces) return [...groupBy(ofKey, ({ event }) => JSON.stringify(event.data)).values()];
  return chunksOf(ofKey, runAll ? EVENTS_IN_TURN : 1) as [Job, ...Job[]][];
}

/** Lets every task end before it throws, so that none goes on behind a batch that was given up. */
async function allOf<Item>(items: Iterable<Item>, task: (item: Item) => Promise<void>): Promise<void> {
  const results = await Promise.allSettled([...items].map(task));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
