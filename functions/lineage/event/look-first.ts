import type { LineageEvent } from '../../../events/openlineage.ts';
import { type Dataset, HIVE, parseDataset } from '../../../shared/claims/dataset.ts';
import { isInListedBucket } from '../../../shared/config/buckets.ts';
import type { Clients } from '../../../shared/function.ts';
import { joinLocation } from '../../../shared/storage/location.ts';
import type { Use } from './uses.ts';

/**
 * Whether storage and the metastore agree with a use, where we can check. A run can report a table that it never
 * created, and an old event may name a table that has since been created or dropped.
 */
export async function isCredible(clients: Clients, event: LineageEvent, dataset: Dataset, use: Use): Promise<boolean> {
  const { action } = use;
  if (action === 'mention') return true;
  if (action === 'drop' || action === 'rename')
    return !event.replayed || (await isThere(clients, dataset, use, true)) !== true;
  if (action === 'read' && !event.replayed) return true;
  return (await isThere(clients, dataset, use, event.replayed === true)) !== false;
}

/** Whether the dataset exists now. Undefined when neither the metastore nor storage can be asked. */
async function isThere(
  clients: Clients,
  dataset: Dataset,
  use: Use,
  askMetastore: boolean,
): Promise<boolean | undefined> {
  const { config, storage, metastore } = clients;
  const parsed = parseDataset(dataset);
  if (askMetastore && metastore && parsed.kind === 'name' && parsed.namespace === HIVE) {
    const [database = '', table = ''] = parsed.name.split('.');
    return (await metastore.tableNamed(database, table)) !== undefined;
  }
  const { location, format } = use;
  // Check only tables, which are always folders. A dataset of plain files may be a single object.
  const isTable = parsed.kind === 'name' || format !== undefined;
  if (!isTable || location === undefined || !isInListedBucket(config, location)) return undefined;
  return storage.hasObjectsUnder(format === 'delta' ? joinLocation(location, '_delta_log') : location);
}
