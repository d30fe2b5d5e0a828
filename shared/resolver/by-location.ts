import { type EntityName, entityKey } from '../catalog/entities.ts';
import { joinFqn, safeName, splitFqn } from '../catalog/fqn.ts';
import { describeDataset, tableCatalogOf } from '../claims/dataset.ts';
import { type Gathered, gather, ofKind } from '../claims/gather.ts';
import { existenceOf } from '../claims/merge.ts';
import { appliedEntities } from '../ownership/last-applied.ts';
import { splitLocation } from '../storage/location.ts';
import { type Binding, bindings } from './binding.ts';
import { FOREIGN_ALIAS } from './environments.ts';
import { ambiguous, bind, type Candidate, type ResolveRequest, serviceTypeOf, tableNamed } from './request.ts';
import { ICEBERG_REST } from './rest-catalogs.ts';
import { locationRuleFor, tableByConvention } from './rules.ts';
import { remedyFor } from './suggested-rules.ts';

/** The candidate names for a location, strongest evidence first. Weaker evidence is fetched lazily. */
export async function* candidatesAt(request: ResolveRequest, location: string): AsyncGenerator<Candidate> {
  for (const evidence of [byLocationRule, byMetastore, bySymlink, byCatalog, byConvention, byPath]) {
    const candidate = await evidence(request, location);
    if (candidate) yield candidate;
  }
}

export async function byLocationRule(request: ResolveRequest, location: string): Promise<Candidate | undefined> {
  const match = locationRuleFor(request.config, location);
  if (!match) return undefined;
  const serviceType = serviceTypeOf(request.config, match.parts[0]) ?? 'CustomDatabase';
  return tableNamed(request, match.parts, 'rule', `the rule for ${match.rule.location} names it`, serviceType);
}

async function byMetastore(request: ResolveRequest, location: string): Promise<Candidate | undefined> {
  const tables = await request.metastoreTablesAt(location);
  // A process with no metastore configured keeps the answer of one that could ask.
  if (!tables && request.bound?.evidence === 'metastore') return { binding: request.bound };
  const [table, ...others] = tables ?? [];
  if (!table) return undefined;
  if (others.length > 0)
    return ambiguous(
      request,
      [table, ...others].map((one) => joinFqn([request.config.services.hive, 'default', one.database, one.table])),
    );
  return hiveTable(request, table.database, table.table, 'metastore', 'the metastore has this table at that location');
}

async function bySymlink(request: ResolveRequest): Promise<Candidate | undefined> {
  // UniForm shows a Delta table in a REST catalog too, and that name follows the log's.
  const isDelta = hasDeltaLog(request.facts);
  const aliases = ofKind(request.facts, 'alias').filter(
    ({ name }) => !isDelta || tableCatalogOf(name) !== ICEBERG_REST,
  );
  const followed = await Promise.all(aliases.map((alias) => request.follow(alias.name, alias.at)));
  const found = new Map(followed.flatMap(({ binding }) => (binding ? [[binding.entity.fqn, binding] as const] : [])));
  const live = found.size > 1 ? await withoutDropped(request, [...found.values()]) : [...found.values()];
  const [named, rival] =
    live.length > 0 ? live : [found.get(request.bound?.entity.fqn ?? '') ?? [...found.values()][0]];
  if (rival)
    return aliases.some(({ source }) => source === 'storage')
      ? sharedFolder(request, live)
      : ambiguous(
          request,
          live.map(({ entity }) => entity.fqn),
        );
  // If the alias does not resolve, a table read from storage tries other evidence. A path from a run has no other.
  if (!named) return request.existence?.source === 'storage' ? undefined : followed[0];
  const because = `an engine's symlink calls it ${describeDataset(named.dataset)}`;
  return bind(request, named.entity, 'symlink', because, named.serviceType);
}

async function withoutDropped(request: ResolveRequest, tables: Binding[]): Promise<Binding[]> {
  const stateOf = async ({ entity }: Binding): Promise<string | undefined> => {
    const bound = await request.ledger.inGroups(bindings, [entityKey(entity)]);
    return existenceOf(
      await gather(
        request.ledger,
        bound.map(({ dataset }) => dataset),
      ),
    )?.state;
  };
  const states = await Promise.all(tables.map(stateOf));
  return tables.filter((_, index) => states[index] !== 'gone');
}

/** An Iceberg table keeps its folder when it is renamed, and a new table of its old name gets that folder too. */
function sharedFolder({ dataset, facts }: ResolveRequest, tables: Binding[]): Candidate {
  // That matters only once a run names the folder alone.
  if (facts.every(({ kind }) => kind === 'alias')) return { unbinds: 'corrected' };
  const names = tables.map(({ entity }) => entity.fqn).sort();
  const message = `${dataset} could be any of ${names.join(', ')}, which share that folder`;
  const fix = 'Have the job name its table, or give each table a location of its own';
  return { unbinds: 'corrected', problem: { cause: 'ambiguous', message, fix } };
}

/** Whether we have read a Delta log at this location, even if it is gone by now. */
export function hasDeltaLog(facts: Gathered[]): boolean {
  return [...ofKind(facts, 'exists'), ...ofKind(facts, 'gone')].some(({ identity }) => identity?.startsWith('delta '));
}

async function byCatalog(request: ResolveRequest, location: string): Promise<Candidate | undefined> {
  const { bound, askAgain, existence } = request;
  // A connector's PUT wipes the location, so keep an earlier binding for as long as its table exists.
  const recorded = bound?.evidence === 'catalog' && bound.entity.type === 'table' ? bound : undefined;
  if (recorded && (!askAgain || (await request.catalog.hasTable(recorded.entity.fqn)))) return { binding: recorded };
  const settled = bound?.evidence === 'convention' || (bound?.evidence === 'path' && existence?.source !== 'storage');
  if (settled && !askAgain) return undefined;
  const [fqn, ...others] = await request.catalog.othersAt(location, (names) => notOursAt(request, location, names));
  if (fqn === undefined) return recorded && { binding: recorded };
  if (others.length > 0) return ambiguous(request, [fqn, ...others]);
  const serviceType = serviceTypeOf(request.config, splitFqn(fqn)[0]) ?? 'CustomDatabase';
  return bind(
    request,
    { type: 'table', fqn },
    'catalog',
    'the catalog records that location for this table',
    serviceType,
  );
}

/** A location that we wrote is no evidence. Path-named tables count as ours even if the ledger was lost. */
export async function notOursAt(
  request: Pick<ResolveRequest, 'config' | 'ledger'>,
  location: string,
  names: string[],
): Promise<string[]> {
  const paths = [pathTable(request, location, 'delta').fqn, pathTable(request, location, 'iceberg').fqn];
  const named = names.filter((name) => !paths.includes(name));
  const lastApplied = await request.ledger.getAll(
    appliedEntities,
    named.map((fqn) => entityKey({ type: 'table', fqn })),
  );
  return named.filter((name) => !lastApplied.some((one) => one.entity.fqn === name && one.location === location));
}

async function byConvention(request: ResolveRequest, location: string): Promise<Candidate | undefined> {
  const { database, table } = tableByConvention(location) ?? {};
  const isIceberg = request.existence?.state === 'exists' && request.existence.format === 'iceberg';
  if (!database || !table || isIceberg) return undefined;
  const candidate = await hiveTable(request, database, table, 'convention', 'its path ends in <db>.db/<table>');
  if (candidate.binding?.entity.fqn === request.bound?.entity.fqn) return candidate;
  // The convention does not apply to a folder that an engine has placed in another environment's metastore.
  return ofKind(request.facts, 'alias').some(({ scope }) => scope.startsWith(FOREIGN_ALIAS)) ? undefined : candidate;
}

async function byPath(request: ResolveRequest, location: string): Promise<Candidate> {
  const { existence, bound, askAgain, config } = request;
  const format =
    existence?.state === 'exists' ? existence.format : existence?.source === 'storage' ? 'delta' : undefined;
  if (format && !config.createPathTables) {
    const message = `Nothing but its path names the table at ${location}, and createPathTables is off`;
    return { problem: { cause: 'unresolved', message, ...remedyFor(config, location, [], format) } };
  }
  if (format) {
    const entity = pathTable(request, location, format);
    return bind(
      request,
      entity,
      'path',
      'nothing but its path names it',
      serviceTypeOf(config, splitFqn(entity.fqn)[0]),
    );
  }
  if (bound?.entity.type === 'container' && !askAgain) return { binding: bound };
  const { scheme, authority, path } = splitLocation(location);
  const own = joinFqn([config.services.storage, authority, ...(path ? [path] : [])].map(safeName));
  const names = (await request.catalog.at('container', location)).map((container) => container.fullyQualifiedName);
  const [fqn, ...others] = names.filter((name) => name !== own);
  if (fqn !== undefined && others.length > 0) return ambiguous(request, [fqn, ...others]);
  if (fqn !== undefined) return bind(request, { type: 'container', fqn }, 'path', 'a container has that full path');
  if (scheme === 's3') return bind(request, { type: 'container', fqn: own }, 'path', 'it is files, and no table', 'S3');
  const message = `No table or container in the catalog is at ${location}`;
  return { problem: { cause: 'unresolved', message, ...remedyFor(request.config, location) } };
}

function pathTable(
  { config }: Pick<ResolveRequest, 'config'>,
  location: string,
  format: 'delta' | 'iceberg',
): EntityName {
  const { scheme, authority, path } = splitLocation(location);
  const schema = scheme === 'file' ? 'local' : authority || scheme;
  return { type: 'table', fqn: joinFqn([config.services[format], 'default', schema, path || schema].map(safeName)) };
}

function hiveTable(
  request: ResolveRequest,
  database: string,
  table: string,
  evidence: 'metastore' | 'convention',
  because: string,
): Promise<Candidate> {
  const parts = [request.config.services.hive, 'default', database.toLowerCase(), table.toLowerCase()];
  return tableNamed(request, parts, evidence, because, 'Hive');
}
