import { prepareCuration } from '../entities/curation.ts';
import { partsOf } from '../entities/parts.ts';
import { view } from '../entities/view.ts';
import type { Entity } from '../model.ts';
import { authorize } from '../rights.ts';
import { type Call, ok, parseBody, type Reply, type Route, route } from '../router.ts';
import { dataModel } from '../schemas/parts.ts';
import { copy } from '../values.ts';

export const dataModelRoutes: Route[] = [route('PUT /tables/{id}/dataModel', putDataModel)];

/** Stores the table without the two fields that were not loaded with it, and makes no version. */
function putDataModel(call: Call, id: string): Reply {
  authorize(call, 'EditAll', 'table');
  const model = parseBody(call, dataModel) as Partial<Entity>;
  const row = call.store.withId('table', id);
  const table: Entity = {
    ...copy(row.entity),
    dataModel: model,
    tableConstraints: undefined,
    schemaDefinition: undefined,
  };
  table.tags = [...(table.tags ?? []), ...(model.tags ?? [])];
  if (!table.owners?.length) table.owners = model.owners;
  for (const { name, tags = [] } of model.columns ?? []) {
    const column = partsOf(table).find((candidate) => candidate.name === name);
    if (column) column.tags = [...(column.tags ?? []), ...tags];
  }
  prepareCuration(call, row.kind, table, row.parent);
  call.store.save(row, table);
  return ok(view(call, row, ['columns', 'tags', 'owners']));
}
