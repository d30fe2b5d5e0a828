import { InvalidInput } from '../../events/errors.ts';
import type { Findings } from '../../shared/apply/engine.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Fact } from '../../shared/claims/claim.ts';
import { mentionsOf } from '../../shared/claims/store.ts';
import { type DeltaCheckpoint, deltaScope } from '../../shared/delta/checkpoint.ts';
import { readDeltaTable } from '../../shared/delta/read-table.ts';
import type { Clients } from '../../shared/function.ts';
import { factsAbout } from './facts.ts';
import { isCatalogTime, profileOf } from './profile.ts';

/** Spark writes a table's log before it registers the table. */
const METASTORE_LAG_MS = 10 * 60 * 1000;

export interface Look extends Findings {
  /** Undefined when the log is gone. */
  version?: number;
  /** The table's id, if it is new to this location. */
  newIdentity?: string;
}

/** The claims that a location's log supports now, whatever event made us look. */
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
    const goneAt = before.goneAt ?? Date.now();
    return findings([{ kind: 'gone', dataset: location, at: goneAt, identity: before.identity }], {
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
  const isNew = before?.commit !== commit;
  const committedAt = isCatalogTime(lastCommit.timestamp) ? lastCommit.timestamp : Date.now();
  const profiledAt = isNew ? Math.max(committedAt, (before?.profiledAt ?? 0) + 1) : before.profiledAt;
  const arrived = before?.identity !== identity || before.goneAt !== undefined;
  // A table that was copied or moved here gets its PII tags only after its first profile.
  const elsewhere = arrived && config.profile.minMax && (await isKnownElsewhere(ledger, identity, location));
  const profile = { ...config.profile, minMax: config.profile.minMax && !elsewhere };
  return {
    ...findings(factsAbout(read.facts, identity, commit), { location, memo: read.memo, identity, commit, profiledAt }),
    records: isNew ? [profileOf(read.facts, read.commits, profiledAt, profile)] : [],
    version,
    newIdentity: arrived ? identity : undefined,
    repeatUntil:
      arrived && metastore && committedAt + METASTORE_LAG_MS > Date.now() ? Date.now() + METASTORE_LAG_MS : undefined,
  };
}

async function isKnownElsewhere(ledger: Clients['ledger'], identity: string, location: string): Promise<boolean> {
  const mentions = await Promise.all([mentionsOf(ledger, 'live', [identity]), mentionsOf(ledger, 'gone', [identity])]);
  return mentions.flat().some(({ dataset }) => dataset !== location);
}
