import type { EntityName } from '../catalog/entities.ts';
import { joinFqn, safeName } from '../catalog/fqn.ts';
import { type Dataset, describeDataset, TABLE_CATALOGS, type TableCatalogName } from '../claims/dataset.ts';
import type { Gathered } from '../claims/gather.ts';
import type { Existence } from '../claims/merge.ts';
import type { Problem } from '../claims/problems.ts';
import type { Config } from '../config/schema.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import type { Metastore, MetastoreTable } from '../metastore/metastore.ts';
import type { Withdrawal } from '../ownership/last-applied.ts';
import type { Binding, Evidence } from './binding.ts';
import type { CatalogNames, NameSource } from './catalog-names.ts';
import type { Listed } from './listed.ts';
import { remedyFor } from './suggested-rules.ts';

export interface Sources {
  config: Config;
  ledger: LedgerReader;
  catalog: NameSource;
  listed?: Listed;
  metastore?: Metastore;
  nessieUrl?: string;
  askDefaultRef?(catalog: TableCatalogName): Promise<string | undefined>;
}

/** How a table catalog names its tables, which keeps each catalog's details out of the resolver. */
export interface TableNaming {
  /** The FQN of the table with this dataset's namespace and name, and the reason to show for it. */
  tableNamed(config: Config, namespace: string, name: string): { fqn: string; because: string };
}

export type TableNamings = Record<TableCatalogName, TableNaming>;

export interface Resolution extends Candidate {
  /** Datasets that had this entity on weaker evidence, and must be resolved again. */
  displaces?: Dataset[];
  /** Nothing is known of the dataset any longer, and its binding goes without a trace. */
  forgets?: true;
}

/** One piece of evidence: a name, or the reason why it gives none. A problem alone ends the search. */
export interface Candidate {
  binding?: Binding;
  problem?: Problem;
  /** The dataset loses its binding, for this reason. Without it, an unresolved dataset keeps its entity. */
  unbinds?: Withdrawal;
  /** Why it is left out, if it is. */
  excluded?: string;
}

/** All that is known while one dataset is being resolved. */
export interface ResolveRequest {
  dataset: Dataset;
  facts: Gathered[];
  existence: Existence | undefined;
  /** The dataset's stored binding, if it has one. */
  bound: Binding | undefined;
  /** Whether bindings that rest on a catalog look-up are checked against the catalog again. */
  askAgain: boolean;
  config: Config;
  ledger: LedgerReader;
  catalog: CatalogNames;
  namings: TableNamings;
  /** Undefined where no metastore is set. */
  metastoreTablesAt(location: string): Promise<MetastoreTable[] | undefined>;
  /** Resolves the dataset that this name meant at that time. */
  follow(name: Dataset, at: number): Promise<Candidate>;
}

/** The type that one of our own services is created with; undefined for any other service. */
export function serviceTypeOf(config: Config, service: string | undefined): string | undefined {
  const { services } = config;
  if (service === services.hive) return 'Hive';
  if (service === services.delta) return 'DeltaLake';
  // OpenMetadata 1.13 has no service type for Iceberg.
  return service === services.iceberg || isTableCatalogService(config, service) ? 'CustomDatabase' : undefined;
}

export function isTableCatalogService({ services, iceberg }: Config, service: string | undefined): boolean {
  // Many catalogs have a connector's service named iceberg. It is ours only once a REST catalog is set.
  const isInUse = (name: TableCatalogName): boolean => name !== 'icebergRest' || iceberg.catalogs.length > 0;
  return TABLE_CATALOGS.some((name) => services[name] === service && isInUse(name));
}

export function bind(
  request: ResolveRequest,
  entity: EntityName,
  evidence: Evidence,
  because: string,
  serviceType?: string,
): Candidate {
  return { binding: { dataset: request.dataset, entity, evidence, because, serviceType } };
}

/** A table by the parts of its name, in the catalog's spelling where it has one. */
export async function tableNamed(
  request: ResolveRequest,
  names: string[],
  evidence: Evidence,
  because: string,
  serviceType: string | undefined,
): Promise<Candidate> {
  const parts = names.map(safeName);
  const last = request.bound?.entity;
  const asBefore = last?.type === 'table' && last.fqn.toLowerCase() === joinFqn(parts).toLowerCase() ? last : undefined;
  if (asBefore && (!request.askAgain || (await request.catalog.hasTable(asBefore.fqn)))) {
    return bind(request, asBefore, evidence, because, serviceType);
  }
  const spellings = await request.catalog.spellings(parts);
  const [fqn] = spellings;
  if (fqn === undefined || spellings.length > 1) return ambiguous(request, spellings);
  // Keep the earlier spelling unless the catalog has a live table under the new one.
  const entity = asBefore && !(await request.catalog.live('table', fqn)) ? asBefore : { type: 'table' as const, fqn };
  return bind(request, entity, evidence, because, serviceType);
}

export function ambiguous({ dataset, config }: ResolveRequest, names: string[]): Candidate {
  const message = `${describeDataset(dataset)} could be any of ${names.toSorted().join(', ')}`;
  return { problem: { cause: 'ambiguous', message, ...remedyFor(config, dataset, names) } };
}
