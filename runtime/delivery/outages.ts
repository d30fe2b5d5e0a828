import { withoutSecrets } from '../../events/secrets.ts';
import { type ListedProblem, problems, problemWrites } from '../../shared/claims/problems.ts';
import type { Ledger } from '../../shared/ledger/ledger.ts';

const NOTES_APART_MS = 30_000;
/** A listed outage expires, since a process that dies cannot clear it. Knative's retries come up to 2 minutes apart. */
const LISTED_MS = 3 * 60_000;

/** Lists a problem for each function whose events wait on an outage. Never throws: the ledger may be what is down. */
export class Outages {
  private readonly noted: Map<string, { since: string; at: number; stored: Promise<unknown> }> = new Map();

  private readonly cleared: Set<string> = new Set();

  constructor(private readonly ledger: Ledger) {}

  async note(functionName: string, reason: string): Promise<void> {
    const [last, now] = [this.noted.get(functionName), Date.now()];
    if (last && now - last.at < NOTES_APART_MS) return;
    const since = last?.since ?? new Date(now).toISOString();
    const problem: ListedProblem = {
      subject: subjectOf(functionName),
      cause: 'waiting',
      message: `Events for ${functionName} wait: ${withoutSecrets(reason)}`,
      fix: 'Mend that, and they are applied',
      since,
      until: now + LISTED_MS,
    };
    const stored = this.replace(functionName, [problem]);
    this.noted.set(functionName, { since, at: now, stored });
    await stored;
  }

  /**
   * Clears the function's outage. Touches the ledger only if this process listed one, on the first call (an earlier
   * process may have), or with `whoeverNoted`.
   */
  async end(functionName: string, whoeverNoted = false): Promise<void> {
    const last = this.noted.get(functionName);
    if (!this.noted.delete(functionName) && !whoeverNoted && this.cleared.has(functionName)) return;
    this.cleared.add(functionName);
    await last?.stored;
    await this.replace(functionName, []);
  }

  private async replace(functionName: string, current: ListedProblem[]): Promise<void> {
    await problemWrites(this.ledger, subjectOf(functionName), [])
      .then((removals) => this.ledger.commit([...removals, ...current.map((one) => problems.put(one))]))
      .catch(() => {});
  }
}

function subjectOf(functionName: string): string {
  return `outage ${functionName}`;
}
