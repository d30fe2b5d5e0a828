// Claims are stored without their entities' locks. So a rename may arrive after a piece of work has resolved its names,
// and before it writes. The write would put the name's next table on what people wrote about the one that left.

import { beforeRename, type Dataset } from '../../claims/dataset.ts';
import { type Gathered, type Rename, renamesOf } from '../../claims/gather.ts';
import { bindings } from '../../resolver/binding.ts';
import { unique } from '../../util/collections.ts';
import type { Session } from '../state/session.ts';
import type { Work } from '../state/work.ts';

/** Whether the entity that has these facts must not be written until its names have been resolved again. */
export async function awaitsRename({ ledger, defersTo }: Session, facts: Gathered[]): Promise<boolean> {
  const names = facts.flatMap(({ kind, dataset, at, renamedAt }) =>
    kind === 'gone' && renamedAt === at ? [dataset] : [],
  );
  if (names.length === 0) return false;
  const latest = new Map((await renamesOf(ledger, unique(names))).map((rename) => [beforeRename(rename), rename]));
  for (const { dataset, renamedAt } of await ledger.getAll(bindings, [...latest.keys()]))
    if (renamedAt === latest.get(dataset)?.at) latest.delete(dataset);
  // Each is asked about, so that one more attempt resolves them all.
  return [...latest.values()].filter((rename) => defersTo?.(rename)).length > 0;
}

/**
 * Runs the task, and again with the names whose renames held up a write. Each rename does so once: it stays unapplied
 * for good if its new name is excluded or cannot be resolved.
 */
export async function untilRenamed(
  session: Session,
  work: Work,
  task: (session: Session, isAgain: boolean) => Promise<void>,
): Promise<void> {
  const resolved = new Set<string>();
  for (let isAgain = false; ; isAgain = true) {
    const met = new Map<string, Dataset>();
    const defersTo = (rename: Rename): boolean => {
      const key = `${beforeRename(rename)} ${rename.at}`;
      if (!resolved.has(key)) met.set(key, rename.dataset);
      return !resolved.has(key);
    };
    await task({ ...session, defersTo }, isAgain);
    if (met.size === 0) return;
    for (const key of met.keys()) resolved.add(key);
    work.datasets = unique([...work.datasets, ...met.values()]);
  }
}
