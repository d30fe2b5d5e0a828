import type { EntityName } from '../../shared/catalog/entities.ts';
import type { Checkpoint } from '../../shared/claims/checkpoint.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import {
  type Announcement,
  announced,
  announcements,
  announcementWrites,
} from '../../shared/engine/state/announcements.ts';
import type { Context } from '../../shared/function.ts';
import { CachingReader } from '../../shared/ledger/caching-reader.ts';
import { isWritten } from '../../shared/propagation/flow.ts';
import type { Rules } from '../../shared/propagation/rules.ts';
import { messageOf, Unavailable } from '../../shared/util/errors.ts';
import { claimsFor } from './claims.ts';
import { hasColumns } from './reading.ts';
import { Walk } from './walk.ts';

/** One subject, so that one walk runs at a time: each builds on what the last has stored. */
const SUBJECT = 'propagate';
/** A write in flight is over within moments. What is still postponed after this waits in the outbox. */
const MOST_WALKS = 3;

export interface Tally {
  /** How many entities were read, and how many tags their columns are to have by propagation. */
  tables: number;
  tags: number;
}

/** Walks from the seeds and from what the engine has announced. `progress` is stored with the claims. */
export async function pass(
  context: Context,
  rules: Rules,
  seeds: EntityName[],
  progress: Checkpoint[],
): Promise<Tally> {
  const tally: Tally = { tables: 0, tags: 0 };
  // What an earlier walk claimed is written first, or those entities would be postponed.
  await applyDerived(context, async () => ({}));
  for (let round = 0, waits = true; waits && round < MOST_WALKS; round++) {
    await applyDerived(context, async () => {
      const taken: Announcement[] = [];
      for await (const announcement of announced(context.clients.ledger)) taken.push(announcement);
      const walk = new Walk({ ...context.clients, ledger: new CachingReader(context.clients.ledger) }, rules);
      await walk.from([...(round === 0 ? seeds : []), ...taken.flatMap(({ entities }) => entities)].filter(hasColumns));

      const [visited, postponed] = [[...walk.visited.values()], [...walk.postponed.values()]];
      tally.tables += visited.length;
      tally.tags += visited.flatMap(({ after }) => after?.held.filter(isWritten) ?? []).length;
      waits = postponed.some(({ error }) => error === undefined);
      const stated = await claimsFor(context.clients, visited);
      return {
        ...stated,
        checkpoints: [...stated.checkpoints, ...progress],
        writes: [
          ...taken.map((one) => announcements.remove(one)),
          ...announcementWrites(postponed.map(({ entity }) => entity)),
        ],
        problems: postponed.flatMap(({ entity, error }): Problem[] => {
          if (error === undefined) return [];
          context.fail(entity.fqn, error);
          return [{ cause: 'waiting', message: `Tags are not propagated through ${entity.fqn}: ${messageOf(error)}` }];
        }),
      };
    });
  }
  return tally;
}

/** An entity that refuses its tags is listed, and tried again by `reconcile`. */
async function applyDerived({ engine, fail }: Context, find: () => Promise<Findings>): Promise<void> {
  let isFound = false;
  const derive = async (): Promise<Findings> => {
    const findings = await find();
    isFound = true;
    return { ...findings, derived: true };
  };
  await engine.apply(SUBJECT, derive).catch((error: unknown) => {
    if (error instanceof Unavailable || !isFound) throw error;
    fail(SUBJECT, error);
  });
}
