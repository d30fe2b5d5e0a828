import type { Claim, Fact } from '../../shared/claims/claim.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { Findings } from '../../shared/engine/engine.ts';
import type { IcebergTable } from '../../shared/sources/iceberg/table.ts';
import { describeKey, type Place, type Ref } from '../../shared/sources/nessie/names.ts';
import { aliasClaim, factsAbout, identityOf, nextProfile, renameClaim, type Version } from './facts.ts';
import type { Look } from './look.ts';
import { contentKey, type Entry, type Seat, seatKey, type Tracked } from './memory.ts';
import type { TurnFor } from './turns.ts';

export type Decision = Required<Pick<Findings, 'claims' | 'records' | 'checkpoints'>>;

type SeatOf = (place: Place) => Seat;

/** The claims that follow from a look at one group, and what to remember of it. Nothing is read or written. */
export function decide(
  ref: Ref,
  looks: Look[],
  seatsBefore: Map<string, Seat>,
  now: number,
  turnFor: TurnFor,
): Decision {
  const seats = new Map([...seatsBefore].map(([name, seat]): [string, Seat] => [name, { ...seat, wantedBy: [] }]));
  const seatOf: SeatOf = ({ seat }): Seat => seats.get(seat) as Seat;
  const decision: Decision = { claims: noteRenames(ref, looks, seatOf, now, turnFor), records: [], checkpoints: [] };
  for (const look of looks) {
    const { id, before, entry, commit, finding, changed } = look;
    const scope = contentKey(ref, id);
    const taken = seatTakenBy(look);
    const changedAt = changeTime(look, now);
    if (entry) seatOf(entry).wantedBy.push(id);
    if (taken) {
      const seat = seatOf(taken);
      seat.holder = id;
      // Time the facts after the name's last rename: facts up to that time follow the table that left.
      const version = { ref, id, entry: taken, commit, at: Math.max(changedAt, (seat.renamedAt ?? 0) + 1) };
      decision.claims.push({ scope, source: 'storage', facts: factsOf(look, version) });
      if (finding.standing === 'claimed' && finding.described.kind === 'table') {
        addAliasAndProfile(decision, finding.described, version, seat);
      }
    } else if (before?.home) {
      const gone: Fact = { kind: 'gone', dataset: before.home.dataset, at: changedAt };
      decision.claims.push({ scope, source: 'storage', facts: [gone] });
    }
    const home = taken ? { dataset: taken.dataset, seat: taken.seat } : before?.home;
    const seenAt = changed || !before ? now : before.seenAt;
    const state: Tracked = { id, entry, commit, changedAt, seenAt, home, standing: finding.standing };
    decision.checkpoints.push({ key: scope, state });
  }
  for (const seat of seats.values()) decision.checkpoints.push({ key: seatKey(ref, seat.name), state: seat });
  return decision;
}

/** Gives the claims for the tables that changed names, and marks their seats. */
function noteRenames(ref: Ref, looks: Look[], seatOf: SeatOf, now: number, turnFor: TurnFor): Claim[] {
  const moves = looks.flatMap((look) => {
    const [from, to] = [look.before?.home, seatTakenBy(look)];
    // If another table has taken the old name since, the entity there is no longer this table's to move.
    const isMove = from && to && from.dataset !== to.dataset && seatOf(from).holder === look.id;
    return isMove && to.content.type !== 'NAMESPACE' ? [{ id: look.id, from, to, at: changeTime(look, now) }] : [];
  });
  // The facts of a name's last rename are timed 1 ms after it. Adding 2 puts this rename after those too.
  const earliest = moves.flatMap(({ from, to, at }) => [
    at,
    ...[from, to].map((end) => (seatOf(end).renamedAt ?? 0) + 2),
  ]);
  // All renames share one time. Otherwise the halves of a swap would read as a chain that ends where it began.
  const renamedAt = earliest.reduce((latest, at) => Math.max(latest, at), 0);
  return moves.map(({ id, from, to }) => {
    Object.assign(seatOf(from), { holder: undefined, renamedAt });
    seatOf(to).renamedAt = renamedAt;
    const rename = { dataset: from.dataset, to: to.dataset, at: renamedAt, identity: identityOf(ref, id) };
    return renameClaim(rename, turnFor(from.dataset, to.dataset));
  });
}

function addAliasAndProfile(decision: Decision, table: IcebergTable, version: Version, seat: Seat): void {
  const { ref, id, entry, at } = version;
  // Other refs and copies share the folder, so the path is an alias only of the original on the default branch.
  if (ref.isDefault && id === entry.content.id) decision.claims.push(aliasClaim(table.location, entry.dataset, at));
  const profile = nextProfile(table, version, seat.profile);
  if (!profile) return;
  decision.records.push(profile.record);
  seat.profile = profile.mark;
}

export function problemsOf(ref: Ref, { entry, finding }: Look): Problem[] {
  if (entry && finding.standing === 'unread') {
    const message = `${describeKey(ref, entry.key)} could not be read: ${finding.reason}`;
    return [{ cause: 'invalid', message, fix: 'Mend the file, or access to it. It is tried again' }];
  }
  if (entry && finding.standing === 'outranked') {
    const [loser, winner] = [entry.key, finding.by.key].map((key) => JSON.stringify(key));
    const message = `The key ${loser} on ${ref.name} is left out: its name in the catalog, ${entry.seat}, belongs to ${winner}`;
    return [{ cause: 'clash', message, fix: 'Rename one of them in Nessie' }];
  }
  return [];
}

/** The entry, if the content gets its name. An unreadable table still does, with its last known facts. */
function seatTakenBy({ entry, finding }: Look): Entry | undefined {
  const hasFacts = finding.standing === 'claimed' || (finding.standing === 'unread' && finding.stale.length > 0);
  return hasFacts ? entry : undefined;
}

function factsOf({ finding }: Look, version: Version): Fact[] {
  if (finding.standing === 'claimed') return factsAbout(finding.described, version);
  return finding.standing === 'unread'
    ? finding.stale.map((fact) => ({ ...fact, dataset: version.entry.dataset }))
    : [];
}

/**
 * The commit's time, unless the commit predates our last read. Then a reset has restored it just now, so the change
 * must come after any run that used the other name.
 */
function changeTime({ before, commit, changed }: Look, now: number): number {
  if (before && !changed) return before.changedAt;
  return commit?.time !== undefined && commit.time > (before?.seenAt ?? 0) ? commit.time : now;
}
