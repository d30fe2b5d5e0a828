import type { Change } from '../apply/session.ts';
import type { Ledger } from '../ledger/ledger.ts';

export async function sendNotices(
  _services: { ledger: Ledger },
  _run: { functionName: string; changes: Change[] },
): Promise<void> {}
