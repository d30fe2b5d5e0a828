import type { LogState } from '../../shared/claims/claim.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { DeltaCheckpoint } from '../../shared/sources/delta/last-read.ts';
import type { DeltaMemo } from '../../shared/sources/delta/memo.ts';
import type { DeltaRead } from '../../shared/sources/delta/read-table.ts';

// Tracks the version that a log has reached, and detects a log that goes back to an earlier version.

const COMMITS_KEPT = 20;
const STILL_MINUTES = 15;

export function logStateOf({ log, memo: { lastCommit } }: DeltaCheckpoint): LogState {
  return log ?? { version: lastCommit.version, times: [lastCommit.timestamp], since: 0, firstVersion: 0 };
}

/** `before` is the last read of the same table at this location. */
export function nextLogState(before: DeltaCheckpoint | undefined, { facts, commits }: DeltaRead): LogState {
  const { version, lastCommit } = facts;
  const old = before && logStateOf(before);
  const known = new Map([
    ...(old?.times ?? []).map((time, index, all) => [(old?.version ?? 0) - all.length + 1 + index, time] as const),
    ...[...commits, lastCommit].map((commit) => [commit.version, commit.timestamp] as const),
  ]);
  const times: number[] = [];
  for (let one = version; known.has(one) && times.length < COMMITS_KEPT; one--) times.unshift(known.get(one) as number);
  const { since, firstVersion } =
    old && before.goneAt === undefined ? old : { since: Date.now(), firstVersion: version };
  return { version, times, since, firstVersion };
}

/**
 * The furthest state of a log that has gone back, and so may be half copied. Undefined once the log is trusted again:
 * it has a newer commit, or has not changed for `STILL_MINUTES`.
 */
export function furthestState(before: DeltaCheckpoint, now: DeltaMemo, commit: string): DeltaCheckpoint['furthest'] {
  const { memo, log } = before.furthest ?? before;
  const isBehind =
    now.lastCommit.version < memo.lastCommit.version && now.lastCommit.timestamp <= memo.lastCommit.timestamp;
  const since =
    before.furthest && before.commit === commit && before.goneAt === undefined ? before.furthest.since : Date.now();
  return isBehind && Date.now() - since < STILL_MINUTES * 60_000 ? { memo, log, since } : undefined;
}

export function wentBack(location: string, version: number, furthest: DeltaMemo): Problem {
  return {
    cause: 'waiting',
    message: `The log at ${location} has gone back from version ${furthest.lastCommit.version} to ${version}, and may be half copied. Its columns stay as they were`,
    fix: `Nothing. It is believed at its next commit, or once it has held still for ${STILL_MINUTES} minutes`,
    log: location,
  };
}
