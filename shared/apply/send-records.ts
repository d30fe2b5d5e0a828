import { answered } from '../catalog/api.ts';
import { entityKey } from '../catalog/entities.ts';
import { baseOf, type Dataset } from '../claims/dataset.ts';
import { datasetAt, renamesOf } from '../claims/gather.ts';
import type { CatalogRecord, ProfileRecord, TestRecord } from '../claims/record.ts';
import { positionOf, records, seriesOf } from '../claims/record.ts';
import { groupBy, unique } from '../collections.ts';
import type { Lock } from '../ledger/ledger.ts';
import { type Problem, problemWrites } from '../problems.ts';
import { receipts, type Series } from './receipts.ts';
import { sendProfile } from './send-profile.ts';
import { sendRun } from './send-run.ts';
import { sendTest } from './send-test.ts';
import type { Session } from './session.ts';
import type { Present } from './written.ts';

/** Sends the records of a live, locked entity. The newest profile and test result stay, for a later move. */
export async function sendRecords(session: Session, lock: Lock, present: Present, datasets: Dataset[]): Promise<void> {
  const all = await recordsOf(session, datasets, present);
  if (all.length === 0) return;
  const problems: Problem[] = [];
  for (const [series, group] of groupBy(all, seriesOf)) {
    const key = `${present.held.id} ${series}`;
    const target = { session, lock, ...present, key, receipt: await session.ledger.get(receipts, key) };
    const newest = group.at(-1) as CatalogRecord;
    const problem = await sendSeries(target, group).catch((error: unknown): Problem => {
      if (!answered(error, 400)) throw error;
      return {
        cause: 'refused',
        message: `The catalog refuses the ${series} of ${present.held.fullyQualifiedName}: ${error.reason}`,
      };
    });
    const done = problem ? [] : group.filter((one) => one !== newest || one.kind === 'run');
    if (problem) problems.push({ retry: datasets, ...problem });
    await lock.commit(done.map((one) => records.remove(one)));
  }
  await lock.commit(await problemWrites(session.ledger, `records ${entityKey(present.written.entity)}`, problems));
}

async function sendSeries(target: Series, group: CatalogRecord[]): Promise<Problem | undefined> {
  const newest = group.at(-1);
  if (newest?.kind === 'test') return sendTest(target, group as TestRecord[]);
  await (newest?.kind === 'run' ? sendRun(target, newest) : sendProfile(target, group as ProfileRecord[]));
  return undefined;
}

/** Oldest first. A test result goes with the table that bore its name at the time. */
async function recordsOf({ ledger }: Session, datasets: Dataset[], { written }: Present): Promise<CatalogRecord[]> {
  const bases = unique(datasets.map(baseOf));
  const all = await ledger.inGroups(records, bases);
  const renames = all.some((record) => record.kind === 'test') ? await renamesOf(ledger, bases) : [];
  return all
    .filter((record) => (record.kind === 'run' ? 'pipeline' : 'table') === written.entity.type)
    .filter((one) =>
      datasets.includes(one.kind === 'test' ? datasetAt(renames, one.dataset, one.timestamp) : one.dataset),
    )
    .sort((one, other) => positionOf(one) - positionOf(other));
}
