import { type Problem, problemWrites } from '../../claims/problems.ts';
import type { Sink } from '../../config/notices.ts';
import type { Config } from '../../config/schema.ts';
import type { Ledger, Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import type { Env } from '../../util/env.ts';
import type { Sequence } from '../../util/packed-list.ts';
import { lineOf, type Notice, type NoticeKind, outbox } from '../state/outbox.ts';
import type { Change } from '../state/session.ts';
import { post } from './sink.ts';

/** After a failure, new notices wait this long or for `reconcile`, so that a sink's outage does not slow events. */
const PAUSE_MS = 10_000;
const KEPT_DAYS = 7;
/** Ends a retry pass, so that a sink which refuses everything is not sent every notice again each minute. */
const MOST_REFUSALS_REPEATED = 100;

/** Sends one kind of notice from the outbox to its sink: oldest first, at least once, one worker at a time. */
export class OutboxSender {
  private running: Promise<void> = Promise.resolve();
  private isQueued: boolean = false;
  private pausedUntil: number = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly env: Env,
    private readonly kind: NoticeKind,
    /** Without a sink, stored notices are left from an earlier config, or are for another process to send. */
    private readonly sink: Sink | undefined,
  ) {}

  /** Sends the due notices in the background. */
  wake(): void {
    if (!this.sink || this.isQueued) return;
    this.isQueued = true;
    this.inTurn(async () => {
      this.isQueued = false;
      if (Date.now() >= this.pausedUntil) await this.locked((lock) => this.sendDue(lock));
    });
  }

  /** Tries every notice now, including refused ones. */
  flush(): Promise<void> {
    return this.inTurn(() =>
      this.locked(async (lock) => {
        await this.retryRefused(lock);
        await this.sendDue(lock);
      }),
    );
  }

  /** Runs tasks one at a time. Errors can only be the ledger's, and are ignored: the next task sends what is left. */
  private inTurn(task: () => Promise<void>): Promise<void> {
    this.running = this.running.then(task).catch(() => {});
    return this.running;
  }

  private async locked(task: (lock: Lock) => Promise<void>): Promise<void> {
    const [first] = await this.ledger.store.page(outbox.name, `${this.kind} `, 1);
    if (first?.key.startsWith(`${this.kind} `)) await this.ledger.withLocks([`notices ${this.kind}`], task);
  }

  private async sendDue(lock: Lock): Promise<void> {
    const { ledger, kind, sink } = this;
    const subject = `notices ${kind}`;
    for await (const notice of ledger.scan(outbox, lineOf({ kind }))) {
      if (!sink && !isExpired(notice)) return;
      const failure = sink && (await post(sink, this.env, notice.event));
      if (failure && !failure.ofThisEvent) {
        this.pausedUntil = Date.now() + PAUSE_MS;
        const message = `Notices for the ${kind} sink wait in the ledger: ${failure.reason}`;
        const fix = `Check notices.${kind} in the config file, and the sink. They are tried again every minute`;
        return lock.commit(await problemWrites(ledger, subject, [{ cause: 'waiting', message, fix }]));
      }
      this.pausedUntil = 0;
      await lock.commit([
        outbox.remove(notice),
        ...(await problemWrites(ledger, subject, [])),
        ...(failure ? await this.setAside({ ...notice, refused: true }, failure.reason) : []),
      ]);
    }
  }

  private async retryRefused(lock: Lock): Promise<void> {
    const { ledger, kind, sink } = this;
    let refusals = 0;
    for await (const notice of ledger.scan(outbox, lineOf({ kind, refused: true }))) {
      if (!isExpired(notice)) {
        if (!sink) return;
        const failure = await post(sink, this.env, notice.event);
        if (failure?.ofThisEvent && ++refusals < MOST_REFUSALS_REPEATED) continue;
        if (failure) return;
      }
      await lock.commit([outbox.remove(notice), ...(await problemWrites(ledger, subjectOf(notice), []))]);
    }
  }

  private async setAside(notice: Notice, reason: string): Promise<Write[]> {
    const problem: Problem = {
      cause: 'refused',
      message: `The ${notice.kind} notice ${notice.event.id} about ${notice.fqn} was refused: ${reason}`,
      fix: `See the sink's log. The notice is tried again every minute, and given up after ${KEPT_DAYS} days`,
    };
    return [outbox.put(notice), ...(await problemWrites(this.ledger, subjectOf(notice), [problem]))];
  }
}

function subjectOf({ event }: Notice): string {
  return `notice ${event.id}`;
}

function isExpired({ at }: Notice): boolean {
  return Date.now() - at > KEPT_DAYS * 24 * 3_600_000;
}

const KINDS = ['impact', 'lifecycle', 'contract', 'monitor'] as const;

type Services = { config: Config; env: Env; ledger: Ledger };

const senders = new WeakMap<Services, OutboxSender[]>();

/**
 * Sends the notices in the outbox, and never throws. Only `reconcile` waits for the sinks: it runs every minute and at
 * the end of every writing command, and no event waits for it.
 */
export async function sendNotices(
  services: Services,
  { functionName, changes }: { functionName: string; changes: Sequence<Change> },
): Promise<void> {
  const { ledger, config, env } = services;
  const own = senders.get(services) ?? KINDS.map((kind) => new OutboxSender(ledger, env, kind, config.notices[kind]));
  senders.set(services, own);
  if (functionName === 'reconcile') await Promise.all(own.map((sender) => sender.flush()));
  else if (changes.length > 0) for (const sender of own) sender.wake();
}
