import type { Session } from '../apply/session.ts';
import type { Work } from '../apply/work.ts';

/** The engine's part in making ours what the ledger does not count as ours. */
export class Takeover {
  constructor(
    readonly session: Session,
    readonly carryOut: (work: Work) => Promise<void>,
  ) {}
}
