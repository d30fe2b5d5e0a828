import { problems } from '../../claims/problems.ts';
import { claims } from '../../claims/store.ts';
import { takeTurn } from '../../claims/turns.ts';
import { DAY_MS } from '../../config/retention.ts';
import { deadLetters } from '../../ledger/dead-letters.ts';
import { journal } from '../journal/entries.ts';
import type { Session } from '../state/session.ts';
import { daysAgo, forget } from './forget.ts';
import { TOO_OLD } from './horizon.ts';
import { forgetReceipts, forgetRecords } from './records.ts';
import { forgetRuns } from './runs.ts';

const PASSES_APART_MS = DAY_MS / 4;

/** Problems about events, where no later look at a source would settle them. */
const EVENT_SUBJECTS = ['lineage facets ', 'backfill event ', 'dbt elsewhere ', TOO_OLD];

/** Forgets what the ledger has kept for long enough. Between passes it costs one read. */
export async function expire(session: Session): Promise<void> {
  const { ledger, config } = session;
  if (!(await takeTurn(ledger, 'timer expiry', PASSES_APART_MS))) return;
  const { runDays, changeDays, invalidDays } = config.retention;
  await forgetRuns(session);
  await forgetRecords(session);
  await forgetReceipts(session);
  await forget(ledger, claims, {
    before: daysAgo(runDays),
    // A withdrawn declaration keeps its time, so that an older one cannot come back. Other stamps only count.
    isOver: ({ source, facts }) => facts.length === 0 && source !== 'govern',
  });
  await forget(ledger, journal, { before: daysAgo(changeDays) });
  await forget(ledger, deadLetters, { before: daysAgo(invalidDays), isOver: ({ invalid }) => invalid });
  for (const prefix of EVENT_SUBJECTS) await forget(ledger, problems, { prefix, before: daysAgo(invalidDays) });
  await ledger.store.forgetLeases(PASSES_APART_MS);
}
