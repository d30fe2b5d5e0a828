import type { Findings } from '../../shared/apply/engine.ts';
import type { Fact } from '../../shared/claims/claim.ts';
import type { Problem } from '../../shared/problems.ts';
import { aliasClaim, factsAbout, renameClaim, type Version } from './facts.ts';
import type { Look } from './look.ts';
import { contentKey, type Entry, type Seat, seatKey, type Tracked } from './memory.ts';
import { describeKey, type Place, type Ref } from './names.ts';
import { nextProfile } from './profile.ts';

export type Decision = Required<Pick<Findings, 'claims' | 'records' | 'checkpoints'>>;

/** The claims that follow from a look at one group, and what to remember of it. Nothing is read or written. */
export function decide(ref: Ref, looks: Look[], seatsBefore: Map<string, Seat>, now: number): Decision {
  const seats = structuredClone(seatsBefore);
  const seatOf = ({ seat }: Place): Seat => seats.get(seat) as Seat;
  const decision: Decision = { claims: [], records: [], checkpoints: [] };

  const moves = looks.flatMap((look) => {
    const [from, to] = [look.before?.home, seatTakenBy(look)];
    // If another table has had the old name since, what is there is no longer this one's.
    const isMove = from && to && from.dataset !== to.dataset && seatOf(from).holder === look.id;
    return isMove && to.content.type !== 'NAMESPACE' ? [{ from, to, at: changeTime(look, now) }] : [];
  });
  // One time for all: at different times, the halves of a swap would read as a chain that ends where it began.
  const renamedAt = moves.reduce(
    (latest, { from, to, at }) => Math.max(latest, at, ...[from, to].map((end) => (seatOf(end).renamedAt ?? 0) + 2)),
    0,
  );
  for (const { from, to } of moves) {
    decision.claims.push(renameClaim(from.dataset, to.dataset, renamedAt));
    seatOf(from).holder = undefined;
    for (const end of [from, to]) seatOf(end).renamedAt = renamedAt;
  }

  for (const seat of seats.values()) seat.wantedBy = [];
  for (const look of looks) {
    const { id, before, entry, commit, finding, changed } = look;
    const taken = seatTakenBy(look);
    const changedAt = changeTime(look, now);
    const claim = (facts: Fact[]): unknown =>
      decision.claims.push({ scope: contentKey(ref, id), source: 'storage', facts });
    if (entry) seatOf(entry).wantedBy.push(id);
    if (taken) {
      const seat = seatOf(taken);
      seat.holder = id;
      // What is said of a name up to its rename goes with the table that left.
      const version = { ref, id, entry: taken, commit, at: Math.max(changedAt, (seat.renamedAt ?? 0) + 1) };
      claim(factsOf(look, version));
      if (finding.standing === 'claimed' && finding.described.kind === 'table') {
        // Further refs and copies share the folder. A path alone means the first table on the default branch.
        if (ref.isDefault && id === taken.content.id)
          decision.claims.push(aliasClaim(finding.described.location, taken.dataset, version.at));
        const profile = nextProfile(finding.described, version, seat.profile);
        if (profile) decision.records.push(profile.record);
        seat.profile = profile?.mark ?? seat.profile;
      }
    } else if (before?.home && (before.standing !== finding.standing || finding.standing === 'unread')) {
      claim([{ kind: 'gone', dataset: before.home.dataset, at: changedAt }]);
    }
    const home = taken ? { dataset: taken.dataset, seat: taken.seat } : before?.home;
    const seenAt = changed || !before ? now : before.seenAt;
    const state: Tracked = { id, entry, commit, changedAt, seenAt, home, standing: finding.standing };
    decision.checkpoints.push({ key: contentKey(ref, id), state });
  }
  for (const seat of seats.values()) decision.checkpoints.push({ key: seatKey(ref, seat.name), state: seat });
  return decision;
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

/** An unreadable table still follows its key, with what was last known of it. */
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

/** The time of its commit, unless that is an old one: a reset brings it back now, after any run that used the other name. */
function changeTime({ before, commit, changed }: Look, now: number): number {
  if (before && !changed) return before.changedAt;
  return commit?.time !== undefined && commit.time > (before?.seenAt ?? 0) ? commit.time : now;
}
