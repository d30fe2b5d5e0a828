import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Context } from '../../shared/function.ts';
import { digest, sameJson } from '../../shared/util/collections.ts';

const KEY = 'reconcile rota';

/** How many items of each kind one run retries. Adoptions are cheap: most are judged from the ledger alone. */
const SHARES = { fresh: 100, standing: 100, failed: 20, parked: 20, adopted: 500 };

type Kind = keyof typeof SHARES;

interface Stored {
  config: string;
  /** The position at which the next run starts, for each kind. Absent means 0. */
  starts: Partial<Record<Kind, number>>;
}

/**
 * Keeps the timer's runs cheap: each run retries only the next share of each kind of waiting item. A manual call
 * retries everything, and so does the first run after a config change.
 */
export class RetrySchedule {
  private readonly counts: Map<Kind, number> = new Map();

  private constructor(
    private readonly before: Stored | undefined,
    private readonly config: string,
    private readonly takesAll: boolean,
  ) {}

  static async open({ clients }: Context, takesAll: boolean): Promise<RetrySchedule> {
    const [before, config] = [await readCheckpoint<Stored>(clients.ledger, KEY), digest(clients.config)];
    return new RetrySchedule(before, config, takesAll || before?.config !== config);
  }

  /** Counts the next item of this kind, and returns whether this run should retry it. */
  takes(kind: Kind): boolean {
    const position = (this.counts.get(kind) ?? 0) - this.startOf(kind);
    this.counts.set(kind, (this.counts.get(kind) ?? 0) + 1);
    return this.takesAll || (position >= 0 && position < SHARES[kind]);
  }

  async close({ engine }: Context): Promise<void> {
    const starts = [...this.counts]
      .filter(([kind, count]) => this.startOf(kind) + SHARES[kind] < count)
      .map(([kind]) => [kind, this.startOf(kind) + SHARES[kind]]);
    const state: Stored = { config: this.config, starts: Object.fromEntries(starts) };
    if (!sameJson(state, this.before)) await engine.apply(KEY, async () => ({ checkpoints: [{ key: KEY, state }] }));
  }

  private startOf(kind: Kind): number {
    return this.before?.starts[kind] ?? 0;
  }
}
