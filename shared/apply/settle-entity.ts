import { holdId, holds } from '../brake/holds.ts';
import { ignoring } from '../catalog/api.ts';
import { type EntityName, entityKey } from '../catalog/entities.ts';
import { safeName } from '../catalog/fqn.ts';
import type { Dataset } from '../claims/dataset.ts';
import { gather } from '../claims/gather.ts';
import { merge, type Wanted } from '../claims/merge.ts';
import { isMentioned } from '../claims/store.ts';
import { digest } from '../collections.ts';
import type { Lock } from '../ledger/ledger.ts';
import { problemWrites } from '../problems.ts';
import { bindings } from '../resolver/binding.ts';
import { isAtRest } from './at-rest.ts';
import { converge } from './converge.ts';
import { moves } from './move.ts';
import { plans } from './plan.ts';
import { repairOwedEdges } from './repair-edges.ts';
import { EntityWriter } from './send-entity.ts';
import { sendRecords } from './send-records.ts';
import { sendRuns } from './send-runs.ts';
import type { Session } from './session.ts';
import { lastSerial, type Written, writtenEntities } from './written.ts';

export interface Approach {
  /** The catalog need not be read if the entity has reached this very goal before. */
  mayRest?: boolean;
  /** Whether the resolver has just seen it in the catalog. */
  exists?: boolean;
}

/** Brings one entity in line with the claims on its datasets. `reshaped` says that its edges may be affected. */
export function settleEntity(
  session: Session,
  entity: EntityName,
  { mayRest = false, exists }: Approach = {},
): Promise<'unread' | 'read' | 'reshaped'> {
  const { ledger } = session;
  const key = entityKey(entity);
  let outlineBefore: string | undefined;
  return ledger.withLocks([key], async (lock) => {
    const [bound, arrivals, stored, braked, plan] = await Promise.all([
      ledger.inGroups(bindings, [key]),
      ledger.inGroups(moves, [key]),
      ledger.get(writtenEntities, key),
      ledger.inGroups(holds, [key]),
      mayRest && ledger.get(plans, key),
    ]);
    if (braked.some((hold) => hold.renamed)) return 'read';
    outlineBefore ??= outlineOf(stored);
    const datasets = bound.map((binding) => binding.dataset);
    const wanted = merge(await gather(ledger, datasets));
    const undisturbed = mayRest && !plan && arrivals.length + braked.length === 0;
    if (undisturbed && stored && isAtRest(datasets, wanted, stored)) {
      if (await takesRunsUnread(session, lock, stored, wanted, datasets)) return 'unread';
    }

    const writer = new EntityWriter(session, lock, entity);
    const luggage = arrivals.flatMap((move) => move.luggage ?? []);
    const serviceType = bound.find((binding) => binding.serviceType)?.serviceType;
    const task = { entity, datasets, wanted, luggage, serviceType, exists };
    const { present, problems, whole, held } = await converge(session, lock, writer, task);
    const owed = present?.written.live ? await repairOwedEdges(session, lock, present) : [];
    const matters = present?.written.live || (problems.length > 0 && (await isMentioned(ledger, datasets)));
    const retried = (matters ? [...problems, ...owed] : []).map((problem) => ({ retry: datasets, ...problem }));
    await lock.commit([
      ...(await problemWrites(ledger, key, retried)),
      ...(!held && (braked.length > 0 || present?.written.retired) ? [holds.removeKey(holdId('delete', entity))] : []),
      ...(whole ? arrivals.map((move) => moves.put({ ...move, luggage: undefined })) : []),
    ]);
    if (present?.written.live) await sendRecords(session, lock, present, { datasets, isNew: writer.hasCreated });
    return outlineOf(present?.written) === outlineBefore ? 'read' : 'reshaped';
  });
}

/** Sends a pipeline's runs on trust. If the catalog refuses one, the pipeline is no longer as we left it. */
async function takesRunsUnread(
  session: Session,
  lock: Lock,
  { entity, id }: Written,
  wanted: Wanted,
  datasets: Dataset[],
): Promise<boolean> {
  if (entity.type !== 'pipeline') return true;
  const pipeline = { id, fqn: entity.fqn, tasks: (wanted.tasks ?? []).map(({ name }) => safeName(name)) };
  const refused = await sendRuns(session, lock, pipeline, datasets).catch(ignoring(404, 500));
  return refused?.length === 0;
}

function outlineOf(written: Written | undefined): string {
  return digest(written && [written.id, written.live, Object.keys(written.columns), lastSerial(written)]);
}
