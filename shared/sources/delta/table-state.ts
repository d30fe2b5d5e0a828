import { isJsonObject } from '../../../events/json.ts';
import type { Checkpoint } from './checkpoint/checkpoint.ts';
import { readCommitState } from './commit.ts';
import type { OpenCommit } from './commit-store.ts';
import {
  CLUSTERING_DOMAINS,
  type MetaData,
  noStateActions,
  type Protocol,
  type StateActions,
} from './format/actions.ts';
import { parseOrUndefined } from './format/json.ts';
import { InvalidLog } from './format/limits.ts';
import { TableSchema } from './format/schema.ts';
import { checkReadable } from './protocol.ts';

export interface TableState {
  protocol: Protocol;
  metaData: MetaData;
  clusteringColumns: string[];
}

/** The table's state apart from its files. It is read first, since it determines how the files are read. */
export async function readTableState(
  table: string,
  newestFirst: AsyncIterable<OpenCommit>,
  checkpoint: Checkpoint | undefined,
): Promise<TableState> {
  const newest = noStateActions();

  function fillIn({ protocol, metaData, clustering }: StateActions): void {
    if (protocol && !newest.protocol) checkReadable(protocol, table);
    newest.protocol ??= protocol;
    newest.metaData ??= metaData;
    newest.clustering = new Map([...clustering, ...newest.clustering]);
  }

  for await (const commit of newestFirst) fillIn(await readCommitState(commit));
  if (checkpoint) fillIn(await checkpoint.state());
  const { protocol, metaData, clustering } = newest;
  if (!metaData) throw new InvalidLog(`The log of ${table} has no metaData action`);
  if (!protocol) throw new InvalidLog(`The log of ${table} has no protocol action`);
  const configuration = CLUSTERING_DOMAINS.map((domain) => clustering.get(domain)).find(Boolean);
  return { protocol, metaData, clusteringColumns: clusteringColumns(configuration ?? '', new TableSchema(metaData)) };
}

function clusteringColumns(configuration: string, schema: TableSchema): string[] {
  const domain = parseOrUndefined(configuration);
  if (!isJsonObject(domain) || !Array.isArray(domain.clusteringColumns)) return [];
  return domain.clusteringColumns.flatMap((column: unknown) => {
    // Databricks 13 wrapped each path in an object.
    const path = isJsonObject(column) ? column.physicalName : column;
    return (Array.isArray(path) ? schema.logicalName(path) : undefined) ?? [];
  });
}
