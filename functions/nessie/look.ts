import pMap from 'p-map';
import type { Fact } from '../../shared/claims/claim.ts';
import { claims } from '../../shared/claims/store.ts';
import type { Clients } from '../../shared/function.ts';
import type { Commit, History } from '../../shared/sources/nessie/history.ts';
import { byRightToSeat, type Ref } from '../../shared/sources/nessie/names.ts';
import { type Described, readContent } from '../../shared/sources/nessie/read.ts';
import { sameJson } from '../../shared/util/collections.ts';
import { messageOf, Unavailable } from '../../shared/util/errors.ts';
import type { Group, Member } from './groups.ts';
import { contentKey, type Entry } from './memory.ts';

export type Finding =
  | { standing: 'dropped' }
  | { standing: 'outranked'; by: Entry }
  | { standing: 'claimed'; described: Described }
  /** `stale` is what was claimed when the content could last be read. */
  | { standing: 'unread'; reason: string; stale: Fact[] };

export interface Look extends Member {
  finding: Finding;
  commit?: Commit;
  /** Its key or content is not what we last saw. */
  changed: boolean;
}

/** Reads the current state of each content in a group. An unreadable content does not stop the others. */
export function lookAt(clients: Clients, ref: Ref, history: History | undefined, group: Group): Promise<Look[]> {
  const entries = group.members.flatMap(({ entry }) => entry ?? []);
  // Sorted weakest first, since a Map keeps the last entry for each seat.
  const winners = new Map(
    entries.sort((one, other) => byRightToSeat(other.key, one.key)).map((one) => [one.seat, one]),
  );

  async function find({ id, entry }: Member): Promise<Finding> {
    if (!entry) return { standing: 'dropped' };
    const winner = winners.get(entry.seat) ?? entry;
    if (winner !== entry) return { standing: 'outranked', by: winner };
    try {
      return { standing: 'claimed', described: await readContent(clients, entry.content) };
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      const facts = (await clients.ledger.get(claims, contentKey(ref, id)))?.facts ?? [];
      return { standing: 'unread', reason: messageOf(error), stale: facts.filter(({ kind }) => kind !== 'gone') };
    }
  }

  async function look(member: Member): Promise<Look> {
    const { before, entry } = member;
    const changed = !sameJson(before?.entry, entry);
    const needsCommit = changed && entry !== undefined && entry.content.type !== 'NAMESPACE';
    const commit = needsCommit ? await history?.commitOf(entry.key) : changed ? undefined : before?.commit;
    return { ...member, changed, commit, finding: await find(member) };
  }

  return pMap(group.members, look, { concurrency: 1 });
}
