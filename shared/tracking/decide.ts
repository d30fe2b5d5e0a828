import type { Fact } from '../claims/claim.ts';
import type { Problem } from '../claims/problems.ts';
import type { Findings } from '../engine/apply/findings.ts';
import type { Place } from '../sources/iceberg/names.ts';
import type { IcebergTable } from '../sources/iceberg/table.ts';
import { digest } from '../util/collections.ts';
import { factsAbout, nextProfile } from './facts.ts';
import { changeTime, type Look, seatTakenBy } from './look.ts';
import { contentKey, type Entry, identityOf, type Seat, seatKey, type Tracked } from './memory.ts';
import { noteRenames, type OldNames } from './renames.ts';
import { describeKey, type Source } from './source.ts';

export type Decision = Required<Pick<Findings, 'claims' | 'records' | 'checkpoints'>>;

/** A content that has its name, and the time of its facts. */
interface Version extends Look {
  entry: Entry;
  at: number;
  formerly: Tracked['formerly'];
}

/** The claims that follow from a look at one group, and what to remember of it. Nothing is read or written. */
export function decide(
  source: Source,
  looks: Look[],
  seatsBefore: Map<string, Seat>,
  now: number,
  oldNames: OldNames,
): Decision {
  const seats = new Map([...seatsBefore].map(([name, seat]): [string, Seat] => [name, { ...seat, wantedBy: [] }]));
  const seatOf = ({ seat }: Place): Seat => seats.get(seat) as Seat;
  const decision: Decision = {
    claims: noteRenames(source, looks, seatOf, now, oldNames),
    records: [],
    checkpoints: [],
  };
  for (const look of looks) {
    const { id, before, entry, commit, finding, changed } = look;
    const scope = contentKey(source.prefix, id);
    const taken = seatTakenBy(look);
    const changedAt = changeTime(look, now);
    const formerly = (taken && lostNameOf(look, seatsBefore)) ?? before?.formerly;
    if (entry) seatOf(entry).wantedBy.push(id);
    if (taken) {
      const seat = seatOf(taken);
      seat.holder = id;
      // Time the facts after the name's last rename: facts up to that time follow the table that left.
      const version = { ...look, entry: taken, formerly, at: Math.max(changedAt, (seat.renamedAt ?? 0) + 1) };
      decision.claims.push({ scope, source: 'storage', facts: factsOf(source, version) });
      if (finding.standing === 'claimed' && finding.described.kind === 'table') {
        addAliasAndProfile(source, decision, finding.described, version, seat);
      }
    } else if (before?.home) {
      const gone: Fact = { kind: 'gone', dataset: before.home.dataset, at: changedAt };
      const isTakenOver = finding.standing === 'dropped' && finding.isTakenOver;
      decision.claims.push({ scope, source: 'storage', facts: isTakenOver ? [] : [gone] });
    }
    const home = taken ? { dataset: taken.dataset, seat: taken.seat } : before?.home;
    const seenAt = changed || !before ? now : before.seenAt;
    const state: Tracked = { id, entry, commit, changedAt, seenAt, home, formerly, standing: finding.standing };
    decision.checkpoints.push({ key: scope, state }, ...((entry && source.checkpointsFor?.(id, entry)) ?? []));
  }
  for (const seat of seats.values()) decision.checkpoints.push({ key: seatKey(source.prefix, seat.name), state: seat });
  return decision;
}

/** The name under which a content was last claimed, if another content has been claimed under it since. */
function lostNameOf({ id, before }: Look, seats: Map<string, Seat>): Tracked['formerly'] {
  if (!before?.home || seats.get(before.home.seat)?.holder === id) return undefined;
  return { dataset: before.home.dataset, until: before.changedAt };
}

function addAliasAndProfile(
  source: Source,
  decision: Decision,
  table: IcebergTable,
  version: Version,
  seat: Seat,
): void {
  const { id, before, at, finding } = version;
  const isSecond = finding.standing === 'claimed' && finding.isSecond;
  const { dataset: name, content } = version.entry;
  // The alias lets a run that gives only the path find the table. It outlasts a drop, or the path would be taken for
  // plain files. A copy shares the original's folder, and gets none.
  const scope = id === content.id && source.aliasScope(table.location, name);
  if (scope)
    decision.claims.push({ scope, source: 'storage', facts: [{ kind: 'alias', dataset: table.location, name, at }] });
  // A table that is new to us is profiled even if its name has had that profile: `forget` may have removed it.
  const last = before ? seat.profile : seat.profile && { ...seat.profile, digest: '' };
  const profile = !isSecond && nextProfile(table, { dataset: name, at }, last);
  if (!profile) return;
  decision.records.push(profile.record);
  seat.profile = profile.mark;
}

export function problemsOf(source: Source, { entry, finding }: Look): Problem[] {
  if (entry && finding.standing === 'unread') return [unreadProblem(describeKey(source, entry.key), finding.reason)];
  if (entry && finding.standing === 'outranked') {
    const [loser, winner] = [entry.key, finding.by.key].map((key) => JSON.stringify(key));
    const message = `The key ${loser} ${source.where} is left out: its name in the catalog, ${entry.seat}, belongs to ${winner}`;
    return [{ cause: 'clash', message, fix: 'Rename one of them' }];
  }
  return [];
}

export function unreadProblem(what: string, reason: string): Problem {
  const message = `${what} could not be read: ${reason}`;
  return { cause: 'invalid', message, fix: 'Mend the file, or access to it. It is tried again' };
}

function factsOf({ prefix, propertiesOf }: Source, { id, entry, commit, finding, at, formerly }: Version): Fact[] {
  const { dataset, content, sameAs } = entry;
  if (finding.standing !== 'claimed')
    return finding.standing === 'unread' ? finding.stale.map((fact) => ({ ...fact, dataset })) : [];
  const state = { dataset, commit: digest([content, commit?.hash]), identity: identityOf(prefix, id), sameAs };
  // The newer fact wins a tie, so these are dated to lose against the other reader's.
  return factsAbout(
    finding.described,
    { ...state, formerly, at: sameAs ? 0 : at },
    finding.earlier,
    propertiesOf?.(commit),
  );
}
