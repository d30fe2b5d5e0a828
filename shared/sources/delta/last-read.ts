import type { LogState } from '../../claims/claim.ts';
import type { DeltaMemo } from './memo.ts';

/** What is remembered of a Delta location between events. */
export interface DeltaCheckpoint {
  location: string;
  memo: DeltaMemo;
  identity: string;
  commit: string;
  /** The time of the commit's profile. It never goes back, so that the newest profile is the latest. */
  profiledAt: number;
  /** When the log was first found missing. */
  goneAt?: number;
  /** When the log was last seen to be there. */
  lastSeenAt?: number;
  log?: LogState;
  /** Set if the log went backwards and may be half copied: its furthest state, and when it last changed. */
  furthest?: { memo: DeltaMemo; log?: LogState; since: number };
}

/** Names both the location's checkpoint and its scope of claims. */
export function deltaScope(location: string): string {
  return `delta ${location}`;
}
