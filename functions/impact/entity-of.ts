import type { EntityName } from '../../shared/catalog/entities.ts';
import type { TableFormat } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { Clients } from '../../shared/function.ts';
import { bindings } from '../../shared/resolver/binding.ts';
import { resolveAsRead } from '../../shared/sources/openlineage/as-read.ts';

/** The entity that a dataset has in the ledger, or else would get: a CI job has no ledger. */
export async function entityOf(
  clients: Clients,
  dataset: Dataset,
  location: string | undefined,
  format: TableFormat,
): Promise<EntityName | undefined> {
  const bound = await clients.ledger.get(bindings, dataset);
  if (bound) return bound.entity;
  return (await resolveAsRead(clients, { dataset, location, format })).binding?.entity;
}
