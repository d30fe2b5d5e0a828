import { randomUUID } from 'node:crypto';
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { type Checkpoint, checkpoints } from '../../claims/checkpoint.ts';
import type { Claim } from '../../claims/claim.ts';
import { ANY_TABLE, type Dataset, entityIn } from '../../claims/dataset.ts';
import { type Problem, problemWrites } from '../../claims/problems.ts';
import { type CatalogRecord, records } from '../../claims/record.ts';
import { claimWrites } from '../../claims/store.ts';
import { affirmedIn } from '../../claims/witnesses.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { Read, Write } from '../../ledger/store.ts';
import type { Withdrawal } from '../../ownership/last-applied.ts';
import type { Listed } from '../../resolver/listed.ts';
import { unique, uniqueBy } from '../../util/collections.ts';
import { type Ahead, aheadOf, expectClaims } from '../read/read-ahead.ts';
import { witnessesOf } from '../read/witnesses.ts';
import type { Session } from '../state/session.ts';
import { committedIn, type Focus, focusOn, isDue, remappedIn, type Work, workItems } from '../state/work.ts';

/** What a function has found out. It is stored in one transaction. */
export interface Findings {
  claims?: Claim[];
  records?: CatalogRecord[];
  checkpoints?: Checkpoint[];
  /** If given, they replace the subject's problems. */
  problems?: Problem[];
  /** Resolves again the names that were decided by a look-up in the catalog. */
  askAgain?: boolean;
  /** What `list` has just shown of the subject, which is not asked again. */
  listed?: Listed;
  /** The source mostly repeats itself, so an entity is read only if its desired state has changed. */
  routine?: boolean;
  /** Has `reconcile` resolve the datasets again until this time, when better evidence is expected. */
  repeatUntil?: number;
  /** Set when the claims withdraw earlier ones, as if those had never been stated. */
  withdrawn?: Withdrawal;
  /** Further ledger writes for the same transaction, such as records to forget. */
  writes?: Write[];
  /** Datasets that this run of the function has applied already. They are left alone where they are only upstream. */
  settled?: ReadonlySet<Dataset>;
  /** Further datasets to apply again. */
  datasets?: Dataset[];
  /** Further entities to compare with the claims on them. */
  entities?: EntityName[];
  /** The claims were derived from what their entities show, and are about those alone. */
  derived?: true;
  /** Rows that a `brief` function will read once these are applied. They are fetched with the engine's. */
  readsNext?: Read[];
}

interface Stored {
  work: Work;
  focus: Focus;
  ahead: Ahead;
}

/** Stores findings in one transaction, under their subject's lock. */
export async function storeFindings(
  session: Session,
  lock: Lock,
  subject: string,
  findings: Findings,
): Promise<Stored> {
  const { ledger } = session;
  const { claims = [], records: found = [], writes = [], repeatUntil, withdrawn, derived } = findings;
  const commit = async (): Promise<Stored> => {
    const stored = await claimWrites(ledger, claims);
    const named = unique([
      ...stored.datasets.filter(
        (one) => !findings.settled?.has(one) || stored.facts.some(({ dataset }) => dataset === one),
      ),
      ...found.map((record) => record.dataset),
      ...(findings.datasets ?? []),
    ]);
    const datasets = named.filter((dataset) => dataset !== ANY_TABLE && !entityIn(dataset));
    const entities = [...named.flatMap((dataset) => entityIn(dataset) ?? []), ...(findings.entities ?? [])];
    const work: Work = {
      id: randomUUID(),
      subject,
      datasets,
      entities: uniqueBy(entities, entityKey),
      withdrawn,
      derived,
    };
    const measured = found.filter(({ kind }) => kind !== 'run').map(({ dataset }) => dataset);
    const { restated, affirmed } = affirmedIn(stored.revised);
    const focus: Focus = {
      ...focusOn(stored.facts, measured, findings.routine ?? false),
      remapped: announces(session) ? remappedIn(stored.revised) : undefined,
      committed: committedIn(stored.revised),
      revised: stored.revised,
      listed: findings.listed,
      restated,
      affirmed,
      witnesses: await witnessesOf(session, affirmed),
    };
    // The commit discards the rows that this rests on.
    const ahead = aheadOf(session, work, focus, { scopes: claims.map(({ scope }) => scope), records: found });
    await lock.commit([
      ...stored.writes,
      ...found.map((record) => records.put(record)),
      ...writes,
      ...(findings.checkpoints ?? []).map((one) =>
        one.state === undefined ? checkpoints.remove(one) : checkpoints.put(one),
      ),
      ...(findings.problems ? await problemWrites(ledger, subject, findings.problems) : []),
      ...(isDue(work) ? [workItems.put(work)] : []),
      ...(repeatUntil ? [workItems.put({ ...work, id: `repeat ${subject}`, repeatUntil })] : []),
    ]);
    return { work, focus, ahead };
  };
  expectClaims(session, claims);
  // Other subjects may claim a scope that has its own stamp, so lock it. No other lock is awaited meanwhile.
  const shared = claims.filter((claim) => claim.stamp !== undefined).map((claim) => `scope ${claim.scope}`);
  return shared.length > 0 ? ledger.withLocks(shared, commit) : commit();
}

/** Whether changes are announced for `propagate`. */
export function announces({ config }: Session): boolean {
  return config.propagate.tags.length > 0;
}
