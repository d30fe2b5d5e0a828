import type { LakeEvent } from '../../events/envelope.ts';
import type { Change } from '../apply/session.ts';
import type { Ledger } from '../ledger/ledger.ts';

export interface Run {
  functionName: string;
  event: Partial<LakeEvent>;
  eventTime: number;
  changes: Change[];
  succeeded: boolean;
}

export async function noteInJournal(_services: { ledger: Ledger }, _run: Run): Promise<void> {}
