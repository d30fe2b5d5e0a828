import type { Nessie } from './client.ts';
import type { Ancestor, Reference } from './model.ts';

const [SOURCE, TARGET, BOTH, OUTDATED] = [1, 2, 3, 4];

/**
 * The newest commit that both refs descend from, through merges too. Nessie reveals it only to users who may merge, so
 * we walk back from both heads, newest first, as git does, and stop at that commit.
 */
export async function mergeBase(
  nessie: Pick<Nessie, 'ancestors'>,
  source: Reference,
  target: Reference,
): Promise<string> {
  const commits = new Map<string, Ancestor>();
  const marks = new Map<string, number>();
  const marksOf = ({ hash }: Ancestor): number => marks.get(hash) ?? 0;
  const queue: Ancestor[] = [];
  async function reach(hash: string, mark: number): Promise<void> {
    const before = marks.get(hash) ?? 0;
    if ((before | mark) === before) return;
    marks.set(hash, before | mark);
    if (!commits.has(hash)) {
      const page = await nessie.ancestors({ name: mark & SOURCE ? source.name : target.name, hash });
      for (const commit of page) commits.set(commit.hash, commit);
    }
    queue.push(commits.get(hash) ?? { hash, time: -1, parents: [] });
    queue.sort((one, other) => other.time - one.time);
  }

  const common: Ancestor[] = [];
  // Commits of the same millisecond come in any order, so a queued one may still outdate a candidate.
  const mayMatter = (commit: Ancestor): boolean =>
    !(marksOf(commit) & OUTDATED) || common.some(({ time }) => time <= commit.time);
  await reach(source.hash, SOURCE);
  await reach(target.hash, TARGET);
  while (queue.some(mayMatter)) {
    const commit = queue.shift() as Ancestor;
    const mark = marksOf(commit);
    if (mark === BOTH) common.push(commit);
    for (const parent of commit.parents) await reach(parent, mark === BOTH ? BOTH | OUTDATED : mark);
  }
  const base = common.find((commit) => marksOf(commit) === BOTH);
  if (!base) throw new Error(`${source.name} and ${target.name} have no commit in common`);
  return base.hash;
}
