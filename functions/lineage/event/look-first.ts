import type { LineageEvent } from '../../../events/openlineage.ts';
import { type Dataset, HIVE, parseDataset } from '../../../shared/claims/dataset.ts';
import { isInListedBucket } from '../../../shared/config/buckets.ts';
import type { Clients } from '../../../shared/function.ts';
import { joinLocation } from '../../../shared/storage/location.ts';
import type { Use } from './uses.ts';

/**
 * Whether the present bears a use out, as far as we may look. A run can report a table that it never made,
 * and an old event may speak of one that has since come or gone.
 */
export async function isCredible(clients: Clients, event: LineageEvent, dataset: Dataset, use: Use): Promise<boolean> {
  const { action } = use;
  if (action === 'mention') return true;
  if (action === 'drop' || action === 'rename')
    return !event.replayed || (await isThere(clients, dataset, use, true)) !== true;
  if (action === 'read' && !event.replayed) return true;
  return (await isThere(clients, dataset, use, event.replayed === true)) !== false;
}

/** Undefined when there is nowhere to look. */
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
  // Plain files may be one object, where a table is always a folder.
  const isTable = parsed.kind === 'name' || format !== undefined;
  if (!isTable || location === undefined || !isInListedBucket(config, location)) return undefined;
  return storage.hasObjectsUnder(format === 'delta' ? joinLocation(location, '_delta_log') : location);
}
