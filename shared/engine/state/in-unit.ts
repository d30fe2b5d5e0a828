import type { Catalog } from '../../catalog/catalog.ts';
import type { Ledger } from '../../ledger/ledger.ts';

/**
 * Runs the task in a unit of work of the ledger, unless it is in one already. The unit is flushed before every write to
 * the catalog, so a plan is still stored before it is sent.
 */
export function inUnit<Clients extends { ledger: Ledger; catalog: Catalog }, Result>(
  clients: Clients,
  task: (clients: Clients) => Promise<Result>,
): Promise<Result> {
  if (clients.ledger.unit) return task(clients);
  return clients.ledger.inUnit((ledger, unit) =>
    task({ ...clients, ledger, catalog: clients.catalog.writingAfter(() => unit.flush()) }),
  );
}
