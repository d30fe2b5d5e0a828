import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Context } from '../../shared/function.ts';
import { digest, sameJson } from '../../shared/util/collections.ts';

const KEY = 'reconcile rota';

/** How many of each kind one turn takes. Adoptions are mostly judged from the ledger alone. */
const SHARES = { fresh: 100, standing: 100, failed: 20, parked: 20, adopted: 500 };

type Kind = keyof typeof SHARES;

interface Stored {
  config: string;
  /** Where each kind's next turn starts. Left out for the beginning. */
  starts: Partial<Record<Kind, number>>;
}

/**
 * Keeps the timer's turns cheap. A few things that wait are all tried every turn; of many, each turn takes the
 * next share. A person's call takes all, and so does the first turn under another config.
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

  /** Whether the next of this kind has its turn. */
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
