import { setTimeout as sleep } from 'node:timers/promises';
import type { TopicPartitionOffset } from 'kafkajs';
import type { Logger } from 'pino';
import { describeFailure } from './failures.ts';

/** A commit costs about as much as a fetch. After a crash, what was applied in this time is applied again. */
const COMMITS_APART_MS = 1000;

/** Commits the offsets of all of a member's partitions in one request: at once, and then at most once a second. */
export class Committer {
  readonly #commit: (offsets: TopicPartitionOffset[]) => Promise<void>;
  readonly #log: Logger;
  readonly #due = new Map<string, TopicPartitionOffset>();
  readonly #closing = new AbortController();
  #working: Promise<void> | undefined;

  constructor(commit: (offsets: TopicPartitionOffset[]) => Promise<void>, log: Logger) {
    this.#commit = commit;
    this.#log = log;
  }

  /** `offset` is the one to read next. */
  note(position: TopicPartitionOffset): void {
    this.#due.set(`${position.topic}/${position.partition}`, position);
    this.#working ??= this.#work();
  }

  /** For a rebalance, when the partitions may go to another member. */
  forget(): void {
    this.#due.clear();
  }

  /** Commits what is due without a pause, and gives up at a failure. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#working;
  }

  async #work(): Promise<void> {
    const { signal } = this.#closing;
    while (this.#due.size > 0) {
      const sent = new Map(this.#due);
      try {
        await this.#commit([...sent.values()]);
        for (const [name, position] of sent) if (this.#due.get(name) === position) this.#due.delete(name);
      } catch (error) {
        if (signal.aborted) break;
        if (this.#due.size > 0)
          this.#log.warn({ reason: describeFailure(error) }, 'Could not commit an offset; trying again');
      }
      await sleep(COMMITS_APART_MS, undefined, { signal }).catch(() => {});
    }
    this.#working = undefined;
  }
}
