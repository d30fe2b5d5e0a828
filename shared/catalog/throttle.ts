import pLimit, { type LimitFunction } from 'p-limit';

/** The catalog counts as slow once calls take `SLOWDOWN` times their usual time, plus `SLACK_MS`. */
const SLOWDOWN = 2;
const SLACK_MS = 50;
/** A slowdown that lasts about this long becomes the usual time. */
const USUAL_MS = 300_000;
const RECENT_WEIGHT = 0.1;

/**
 * Bounds the calls in flight. The bound halves when the catalog says that it is busy or gets slower, and grows by one
 * for each round of calls that goes well.
 */
export class Throttle {
  private readonly limit: LimitFunction;
  private allowed: number;
  private recentMs: number | undefined;
  private usualMs: number = Infinity;
  private notedAt = 0;
  private cutAt: number = -Infinity;

  constructor(
    private readonly most: number,
    private readonly now: () => number = (): number => performance.now(),
  ) {
    this.allowed = most;
    this.limit = pLimit(most);
  }

  get callsAtOnce(): number {
    return this.limit.concurrency;
  }

  run<Result>(call: () => Promise<Result>, isBusy: (result: Result) => boolean): Promise<Result> {
    return this.limit(async () => {
      const startedAt = this.now();
      let busy = true;
      try {
        const result = await call();
        busy = isBusy(result) || this.isSlow(this.now() - startedAt);
        return result;
      } finally {
        this.adjust(busy, startedAt);
      }
    });
  }

  private isSlow(tookMs: number): boolean {
    const now = this.now();
    const recent = (this.recentMs ?? tookMs) * (1 - RECENT_WEIGHT) + tookMs * RECENT_WEIGHT;
    const drift = Math.min((now - this.notedAt) / USUAL_MS, 1);
    this.usualMs = recent < this.usualMs ? recent : this.usualMs + (recent - this.usualMs) * drift;
    [this.recentMs, this.notedAt] = [recent, now];
    return Math.min(recent, tookMs) > this.usualMs * SLOWDOWN + SLACK_MS;
  }

  private adjust(busy: boolean, startedAt: number): void {
    if (!busy) {
      this.allowed = Math.min(this.allowed + 1 / this.allowed, this.most);
    } else if (startedAt >= this.cutAt) {
      // Only calls that started after the last cut can cause another: earlier ones do not show its effect.
      this.allowed = Math.max(this.allowed / 2, 1);
      this.cutAt = this.now();
    }
    if (this.limit.concurrency !== Math.floor(this.allowed)) this.limit.concurrency = Math.floor(this.allowed);
  }
}
