import { isAhead } from '../../events/arrival.ts';
import { InvalidInput } from '../../events/errors.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Fact } from '../../shared/claims/claim.ts';
import { misdatedProblem } from '../../shared/claims/problems.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Clients } from '../../shared/function.ts';
import { locationsOf } from '../../shared/resolver/successors.ts';
import { type DeltaCheckpoint, deltaScope } from '../../shared/sources/delta/last-read.ts';
import { factsOf } from '../../shared/sources/delta/memo.ts';
import { readDeltaTable } from '../../shared/sources/delta/read-table.ts';
import { factsAbout } from './facts.ts';
import { isCatalogTime, profileOf } from './profile.ts';
import { furthestState, logStateOf, nextLogState, wentBack } from './progress.ts';

/** How long to keep checking a new table's name: Spark writes the log before it registers the table. */
const METASTORE_LAG_MS = 10 * 60 * 1000;

export interface Look extends Findings {
  /** Undefined when the log is gone. */
  version?: number;
  /** The table's id, if it is new to this location. */
  newIdentity?: string;
}

/** Reads the log at a location, and returns the claims that it supports now, whichever event prompted the read. */
export async function lookAtLog(clients: Clients, location: string, mustBeKnown: boolean): Promise<Look> {
  const { storage, ledger, config, metastore } = clients;
  const scope = deltaScope(location);
  const before = await readCheckpoint<DeltaCheckpoint>(ledger, scope);
  const stats = config.profile.minMax ? 'bounds' : config.profile.nullCounts ? 'nulls' : 'none';
  const read = await readDeltaTable(storage, location, { stats, previous: before?.memo });
  const findings = (facts: Fact[], state?: DeltaCheckpoint): Findings => ({
    claims: [{ scope, source: 'storage', facts }],
    checkpoints: state ? [{ key: scope, state }] : [],
    problems: [],
  });

  if (!read && before) {
    const { identity, lastSeenAt, goneAt = Date.now() } = before;
    const log = before.furthest?.log ?? logStateOf(before);
    return findings([{ kind: 'gone', dataset: location, at: goneAt, identity, log, lastSeenAt }], {
      ...before,
      goneAt,
    });
  }
  if (!read) {
    if (mustBeKnown) throw new InvalidInput(`There is no Delta log at ${location}`);
    return findings([{ kind: 'gone', dataset: location, at: Date.now(), unseen: 'delta' }]);
  }

  const { id, version, lastCommit } = read.facts;
  const identity = `delta ${id}`;
  const commit = `${id} ${version} ${lastCommit.timestamp}`;
  const earlier = before?.identity === identity ? before : undefined;
  const furthest = earlier && furthestState(earlier, read.memo, commit);
  const isNew = (before?.commit !== commit || before.furthest !== undefined) && !furthest;
  const now = Date.now();
  const committedAt =
    isCatalogTime(lastCommit.timestamp) && !isAhead(lastCommit.timestamp, now) ? lastCommit.timestamp : now;
  const profiledAt = isNew ? Math.max(committedAt, (before?.profiledAt ?? 0) + 1) : (before?.profiledAt ?? 0);
  const arrived = !earlier || earlier.goneAt !== undefined;
  // Withhold min and max for a copied or moved table: it gets its PII tags only after its first profile.
  const elsewhere =
    arrived && config.profile.minMax && (await locationsOf(ledger, identity)).some((other) => other !== location);
  const profile = { ...config.profile, minMax: config.profile.minMax && !elsewhere };
  const log = nextLogState(earlier, read);
  const state = { location, memo: read.memo, identity, commit, profiledAt, lastSeenAt: Date.now(), log, furthest };
  const facts = factsAbout(read.facts, { identity, commit, log }, furthest && factsOf(location, furthest.memo));
  // `profiledAt` is the commit's own time, or the time of our first read if the commit was dated in the future.
  const seenAt = Math.min(profiledAt, now);
  const misdated = isAhead(lastCommit.timestamp, seenAt)
    ? [misdatedProblem(`Version ${version} of ${location}`, lastCommit.timestamp)]
    : [];
  return {
    ...findings(
      facts.map((fact) => (isAhead(fact.at, seenAt) ? { ...fact, at: seenAt } : fact)),
      state,
    ),
    problems: furthest ? [wentBack(location, version, furthest.memo)] : misdated,
    records: isNew ? [profileOf(read.facts, read.commits, profiledAt, profile)] : [],
    version,
    newIdentity: arrived ? identity : undefined,
    repeatUntil:
      arrived && metastore && committedAt + METASTORE_LAG_MS > Date.now() ? Date.now() + METASTORE_LAG_MS : undefined,
  };
}
