import { isAhead } from '../../events/arrival.ts';
import { InvalidInput } from '../../events/errors.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Fact } from '../../shared/claims/claim.ts';
import { advancedLog, STILL_MINUTES } from '../../shared/claims/log-state.ts';
import { claims } from '../../shared/claims/store.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Clients } from '../../shared/function.ts';
import {
  ICEBERG_PATH,
  isOfCatalog,
  type PathCheckpoint,
  pathScope,
  readPathTable,
} from '../../shared/sources/iceberg/path-table.ts';
import { joinLocation } from '../../shared/storage/location.ts';
import { factsAbout, nextProfile } from '../../shared/tracking/facts.ts';

export interface PathLook extends Findings {
  /** Undefined if the folder holds no table of its own. */
  version?: number;
  /** The table's id, if it is new to this location. */
  newIdentity?: string;
}

/** Reads a table that has no catalog, and returns the claims that it supports now. */
export async function lookAtPath(
  { storage, ledger }: Clients,
  location: string,
  mustBeKnown: boolean,
): Promise<PathLook> {
  const scope = pathScope(location);
  const before = await readCheckpoint<PathCheckpoint>(ledger, scope);
  const findings = (facts: Fact[], state?: PathCheckpoint): Findings => ({
    claims: [{ scope, source: 'storage', facts }],
    checkpoints: [{ key: scope, state }],
    problems: [],
  });
  // UniForm and XTable add Iceberg metadata to a Delta table, some time after its commit.
  const isOthers =
    (await isOfCatalog(ledger, location)) || (await storage.hasObjectsUnder(joinLocation(location, '_delta_log')));
  if (isOthers) return before ? findings([]) : {};

  const now = Date.now();
  const read = await readPathTable(storage, location);
  if (!read && !before && mustBeKnown)
    throw new InvalidInput(`There is no Iceberg table without a catalog at ${location}`);
  if (!read) {
    if (!before) return {};
    const { identity, log, lastSeenAt, goneAt = now } = before;
    return findings([{ kind: 'gone', dataset: location, at: goneAt, identity, log, lastSeenAt }], {
      ...before,
      goneAt,
    });
  }

  const { version, table } = read;
  const identity = `${ICEBERG_PATH} ${table.uuid ?? location}`;
  const timestamp = table.updatedAt ?? 0;
  const earlier = before?.identity === identity ? before : undefined;
  const behind = earlier && wentBack(earlier, version, timestamp);
  if (earlier && behind) {
    const message = `The table at ${location} has gone back from version ${earlier.log.version} to ${version}, and may be half copied. It stays as it was`;
    const fix = `Nothing. It is believed at its next commit, or by a sync after ${STILL_MINUTES} minutes`;
    const state: PathCheckpoint = { ...earlier, behind };
    return { checkpoints: [{ key: scope, state }], problems: [{ cause: 'waiting', message, fix }], version };
  }
  const log = advancedLog(earlier?.log, earlier?.goneAt !== undefined, [{ version, timestamp }]);
  const about = { dataset: location, at: timestamp > 0 && !isAhead(timestamp, now) ? timestamp : log.since };
  const claimed = (earlier && (await ledger.get(claims, scope))?.facts) ?? [];
  const profile = nextProfile(table, about, before?.profile);
  const state = { location, identity, log, lastSeenAt: now, profile: profile?.mark ?? before?.profile };
  return {
    // A copy's metadata still gives the original's folder.
    ...findings(
      factsAbout(table, { ...about, location, identity, log, commit: `${identity} ${version} ${timestamp}` }, claimed),
      state,
    ),
    records: profile ? [profile.record] : [],
    version,
    newIdentity: !earlier || earlier.goneAt !== undefined ? identity : undefined,
  };
}

/** Set while an earlier version is the newest in the folder, as during a copy or a deletion. */
function wentBack({ log, behind }: PathCheckpoint, version: number, timestamp: number): PathCheckpoint['behind'] {
  if (version >= log.version || timestamp > (log.times.at(-1) ?? 0)) return undefined;
  const since = behind?.version === version ? behind.since : Date.now();
  return Date.now() - since < STILL_MINUTES * 60_000 ? { version, since } : undefined;
}
