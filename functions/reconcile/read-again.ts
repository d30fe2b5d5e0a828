import { DBT_ARTIFACTS_CHANGED, isUnder } from '../../events/dbt.ts';
import { createEvent, type LakeEvent } from '../../events/envelope.ts';
import { SWEEP_REQUESTED } from '../../events/requests.ts';
import { DELTA_LOG_CHANGED } from '../../events/s3.ts';
import { checkpoints, type SearchedFolder, searchedFolders } from '../../shared/claims/checkpoint.ts';
import type { MaintenanceContext } from '../../shared/function.ts';
import { bindings } from '../../shared/resolver/binding.ts';
import { type DeltaCheckpoint, deltaScope } from '../../shared/sources/delta/last-read.ts';
import { parseLocation } from '../../shared/storage/location.ts';
import { unique, uniqueBy } from '../../shared/util/collections.ts';
import { attempt, each } from './retry.ts';

/**
 * Requests a new read of every source in the config or the ledger, and returns their number. A local folder may be on
 * another machine, where a missing log proves nothing, so it is read only with `local` and if it exists.
 */
export async function readSources(context: MaintenanceContext, local: boolean): Promise<number> {
  const { config, ledger, storage } = context.clients;
  let count = 0;
  const emit = (event: LakeEvent): Promise<void> => {
    count++;
    return context.emit(event);
  };
  const ask = (type: string, key: string, data: object): Promise<void> =>
    emit(createEvent({ type, source: '/lakeline/reconcile', key, data }));
  const canRead = async (location: string): Promise<boolean> =>
    location.startsWith('s3://') || (local && (await storage.realFolder(location)) !== undefined);

  const folders: SearchedFolder[] = [];
  for await (const folder of searchedFolders(ledger)) if (await canRead(folder.location)) folders.push(folder);
  const known = unique([
    ...config.schedule.sweep.roots.map(parseLocation),
    ...folders.flatMap(({ kind, location }) => (kind === 'sweep' ? [location] : [])),
  ]);
  const roots = known.filter((root) => !known.some((other) => other !== root && isUnder(root, other)));
  for (const root of roots) await ask(SWEEP_REQUESTED, root, { root });
  await each(ledger.scan(checkpoints, deltaScope('')), async ({ state }) => {
    const { location } = state as DeltaCheckpoint;
    if (roots.some((root) => isUnder(location, root)) || !(await canRead(location))) return;
    await ask(DELTA_LOG_CHANGED, location, { location, sweep: true });
  });
  for (const event of await context.eachFunction((fn, own) => fn.readAgain?.(own))) await emit(event);

  const projects = [
    ...folders.flatMap(({ kind, ...project }) => (kind === 'dbt' ? [project] : [])),
    ...config.dbt.prefixes.map(({ location }) => ({ location })),
  ];
  for (const project of uniqueBy(projects, (one) => JSON.stringify(one))) {
    await ask(DBT_ARTIFACTS_CHANGED, project.location, { ...project, full: true });
  }
  return count;
}

/** Compares all claims with the catalog, as OpenLineage and govern cannot be reread. Returns the dataset count. */
export async function compareClaims(context: MaintenanceContext): Promise<number> {
  const { clients, engine, progress } = context;
  let total = 0;
  for await (const _ of clients.ledger.scan(bindings)) total++;
  let done = 0;
  await each(clients.ledger.scan(bindings), async ({ dataset }) => {
    await attempt(context, [dataset], engine.revisit([dataset]));
    progress(++done, Math.max(done, total));
  });
  return done;
}
