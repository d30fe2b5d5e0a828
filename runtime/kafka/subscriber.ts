import type { Logger } from 'pino';
import { backOff } from '../../shared/util/waiting.ts';
import { describeFailure, isLocalFault } from './failures.ts';
import { GroupMember, type Subscription } from './group-member.ts';
import type { KafkaSettings } from './settings.ts';

const MAX_BACKOFF_MS = 2000;
const LOCAL_FAULTS_UNTIL_DEAD = 3;

/** Keeps a subscription consumed: after any crash it joins the group again, as a new member. */
export class Subscriber {
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;
  #member: GroupMember | undefined;
  #localFaults = 0;

  constructor(settings: KafkaSettings, subscription: Subscription, log: Logger) {
    this.#running = this.#keepConsuming(settings, subscription, log.child({ groupId: subscription.groupId }));
  }

  get joined(): boolean {
    return this.#member?.joined ?? false;
  }

  /** False while the consumer keeps crashing on a fault of this process, which waiting for the cluster cannot fix. */
  get alive(): boolean {
    return this.#localFaults < LOCAL_FAULTS_UNTIL_DEAD || (this.#member?.hasFetched === true && this.joined);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#member?.leave();
    await this.#running;
  }

  async #keepConsuming(settings: KafkaSettings, subscription: Subscription, log: Logger): Promise<void> {
    const { signal } = this.#closing;
    let failures = 0;
    let lastReason: string | undefined;
    while (!signal.aborted) {
      const member = new GroupMember(settings, subscription, log);
      this.#member = member;
      try {
        await member.run();
      } catch (error) {
        if (signal.aborted) return;
        failures = member.hasFetched ? 1 : failures + 1;
        this.#localFaults = isLocalFault(error) ? Math.min(this.#localFaults + 1, failures) : 0;
        const reason = describeFailure(error);
        const isNews = failures === 1 || reason !== lastReason;
        const level = this.alive ? (isNews ? 'warn' : 'debug') : 'error';
        log[level]({ topics: subscription.topics, reason }, 'Cannot consume from Kafka; trying again');
        lastReason = reason;
        await backOff(failures, MAX_BACKOFF_MS, signal);
      }
    }
  }
}
