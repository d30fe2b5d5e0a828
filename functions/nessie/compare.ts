// Two ways to find what has changed on a ref. Both apply a page at a time, and hold back only renames and drops.
import { workItems } from '../../shared/apply/work.ts';
import { sameJson } from '../../shared/collections.ts';
import type { Clients } from '../../shared/function.ts';
import { Forbidden, type Nessie } from '../../shared/nessie/client.ts';
import type { Content, Difference, Key, Reference } from '../../shared/nessie/model.ts';
import type { Sightings } from './groups.ts';
import { allTracked, contentKey, type Entry, readSeats, readTracked } from './memory.ts';
import { describeKey, placeOf } from './names.ts';
import type { Pass } from './pass.ts';

export interface Comparison {
  clients: Clients;
  nessie: Nessie;
  pass: Pass;
}

export async function compareSince(comparison: Comparison, since: string, head: Reference): Promise<void> {
  const heldBack: Sightings = new Map();
  for await (const page of comparison.nessie.differences(since, head)) {
    for (const { from, to } of page) {
      // A drop, unless the id turns up under another key.
      if (from && from.id !== to?.id && !heldBack.has(from.id)) heldBack.set(from.id, undefined);
    }
    await applyPlain(comparison, entriesIn(comparison, page), heldBack);
  }
  await comparison.pass.apply(heldBack);
}

/** Compares every key with the ledger; a deleted ref has no head. Gives the known keys that access rules now hide. */
export async function compareAll(
  comparison: Comparison,
  head: Reference | undefined,
  { evenUnchanged }: { evenUnchanged: boolean },
): Promise<string[]> {
  const { clients, nessie, pass } = comparison;
  const heldBack: Sightings = new Map();
  const listed = new Set<string>();
  for await (const page of head ? nessie.entries(head) : []) {
    const entries = entriesIn(comparison, page);
    for (const { content } of entries) listed.add(content.id);
    await applyPlain(comparison, evenUnchanged ? entries : await unsettled(comparison, entries), heldBack);
  }
  const hidden: string[] = [];
  for await (const { id, entry } of allTracked(clients.ledger, pass.ref)) {
    if (!entry || listed.has(id)) continue;
    try {
      // A list leaves out a forbidden key as it does a dropped one.
      const content = head && (await nessie.content(head, entry.key));
      heldBack.set(id, content?.id === id ? entryOf(comparison, entry.key, content) : undefined);
    } catch (error) {
      if (!(error instanceof Forbidden)) throw error;
      hidden.push(describeKey(pass.ref, entry.key));
    }
  }
  await pass.apply(heldBack);
  return hidden;
}

/** Applies what stays under its key or takes a free name. The rest may depend on a page that is yet to come. */
async function applyPlain({ clients, pass }: Comparison, entries: Entry[], heldBack: Sightings): Promise<void> {
  const [ids, names] = [entries.map(({ content }) => content.id), entries.map(({ seat }) => seat)];
  const tracked = await readTracked(clients.ledger, pass.ref, ids);
  const seats = await readSeats(clients.ledger, pass.ref, names);
  const plain: Sightings = new Map();
  for (const entry of entries) {
    const { id } = entry.content;
    const { wantedBy = [], holder = id } = seats.get(entry.seat) ?? {};
    const stays = !tracked.has(id) || tracked.get(id)?.entry?.dataset === entry.dataset;
    const isPlain = stays && holder === id && wantedBy.every((other) => other === id) && !heldBack.has(id);
    (isPlain ? plain : heldBack).set(id, entry);
  }
  await pass.apply(plain);
}

/** Leaves out the entries that are stored as they are, and have reached the catalog. */
async function unsettled({ clients: { ledger }, pass: { ref } }: Comparison, entries: Entry[]): Promise<Entry[]> {
  const ids = entries.map(({ content }) => content.id);
  const subjects = ids.map((id) => contentKey(ref, id));
  const tracked = await readTracked(ledger, ref, ids);
  const unfinished = new Set((await ledger.inGroups(workItems, subjects)).map(({ subject }) => subject));
  return entries.filter((entry) => {
    const known = tracked.get(entry.content.id);
    return known?.standing !== 'claimed' || !sameJson(known.entry, entry) || unfinished.has(contentKey(ref, known.id));
  });
}

function entriesIn(comparison: Comparison, page: Difference[]): Entry[] {
  return page.flatMap(({ key, to }) => (to ? [entryOf(comparison, key, to)] : []));
}

function entryOf({ clients, pass }: Comparison, key: Key, content: Content): Entry {
  return { key, content, ...placeOf(clients.config, pass.ref, key, content) };
}
