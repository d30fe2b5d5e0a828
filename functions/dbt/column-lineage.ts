import type { SeenTables } from '../../shared/catalog/seen-tables.ts';
import type { EdgeFact } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { Clients } from '../../shared/function.ts';
import type { Sighting } from '../../shared/sources/dbt/catalog-file.ts';
import type { Relation } from '../../shared/sources/dbt/relation.ts';
import { tablesReadBy, tablesSpelledIn } from '../../shared/sources/dbt/sql-tables.ts';
import { newResolver } from '../../shared/sources/table-catalogs.ts';
import { type Field, type StoredTable, trace } from '../../shared/sql/trace.ts';
import { type Expression, sameName } from '../../shared/sql/tree.ts';
import { groupBy, unique } from '../../shared/util/collections.ts';
import { messageOf } from '../../shared/util/errors.ts';
import { earlierLineage, type Indirect, withEarlier } from './earlier-lineage.ts';
import type { Known } from './known.ts';
import { type Memory, sqlOf } from './memory.ts';
import type { Naming } from './naming.ts';
import type { Project } from './project.ts';
import { columnsIn } from './structure.ts';

export interface Setting {
  clients: Clients;
  parse(sql: string): Promise<Expression>;
  project: Project;
  memory: Memory;
  naming: Naming;
  seen: SeenTables;
  /** Databases in which no table is created: see `Naming.doubtfulDatabases`. */
  doubtful: ReadonlyMap<string, unknown>;
}

export interface Lineage {
  /** The column mappings from each table that the model reads. */
  mappings: Map<Dataset, EdgeFact['mappings']>;
  indirect?: Indirect;
  /** The SQL was followed in full into each table in `indirect`. */
  isWhole?: true;
  sql: string | undefined;
  problems: Problem[];
}

/** Traces the models of one project. Parents go first, so that the catalog has their columns. */
export class ColumnLineage {
  private readonly inCatalog: Map<Dataset, Promise<Field[] | undefined>> = new Map();
  private readonly sightings: Map<Dataset, Sighting> = new Map();
  private readonly traced: Map<Dataset, Field[] | undefined> = new Map();

  constructor(private readonly setting: Setting) {
    const { memory, naming } = setting;
    for (const { node, sighting } of memory.nodes.values()) {
      if (node.relation && sighting) this.sightings.set(naming.datasetOf(node.relation), sighting);
    }
  }

  async of(known: Known, own: Relation, parents: Relation[]): Promise<Lineage> {
    const { node } = known;
    const { clients, naming, parse, project } = this.setting;
    const dataset = naming.datasetOf(own);
    const sql = sqlOf(known);
    const mappings: Lineage['mappings'] = new Map(parents.map((parent) => [naming.datasetOf(parent), []]));
    const indirect: Indirect = new Map();
    let outputs = this.traced.get(dataset);
    const lacking = async (what: string, reason: string, fix?: string): Promise<Lineage> => {
      const earlier = await earlierLineage(clients.ledger, project, dataset);
      const named = tablesSpelledIn(node.rawSql ?? '', own).map((relation) => naming.datasetOf(relation));
      const isSameSql = sql === undefined || sql === earlier.sql;
      const all = withEarlier(mappings, earlier.mappings, { named, isSameSql, outputs });
      all.delete(dataset);
      const problem: Problem = { cause: 'unresolved', message: `${node.id} has ${what}: ${reason}`, fix };
      return {
        mappings: all,
        indirect: new Map([...earlier.indirect, ...indirect]),
        sql: sql ?? earlier.sql,
        problems: [problem],
      };
    };
    if (parents.length === 0 && node.rawSql === undefined) return { mappings, sql, problems: [] };
    if (node.isPython) return lacking('no column lineage', 'it is written in Python');
    if (!sql) return lacking('no column lineage', 'no run has compiled it', 'Publish the manifest of dbt compile');

    const query = await parse(sql).catch(messageOf);
    if (typeof query === 'string') return lacking('no column lineage', `its SQL cannot be parsed: ${query}`);
    const tables = new Map<string, StoredTable>();
    for (const [name, relation] of tablesReadBy(query, own, parents, node.rawSql)) {
      const id = naming.datasetOf(relation);
      // An incremental model reads its own table, which is not in the catalog until the model is applied.
      tables.set(name, { id, columns: id === dataset ? this.sighted(id) : await this.columnsOf(id) });
      mappings.set(id, []);
    }
    try {
      const found = trace(query, (name) => tables.get(name.join('.')), this.sighted(dataset));
      outputs = found.outputs?.map(({ name }) => ({ name }));
      if (!this.sightings.has(dataset)) this.traced.set(dataset, outputs);
      for (const [table, all] of groupBy(found.mappings, ({ table }) => table)) {
        mappings.set(
          table,
          all.map(({ from, to, kind }) => ({ from, to, kind })),
        );
      }
      const uses = groupBy(found.indirect, ({ table }) => table);
      for (const { id, columns } of tables.values()) {
        if (columns || uses.has(id))
          indirect.set(
            id,
            (uses.get(id) ?? []).map(({ from, kind }) => ({ from, kind })),
          );
      }
      mappings.delete(dataset);
      if (found.gaps.length === 0) return { mappings, indirect, isWhole: true, sql, problems: [] };
      return lacking('only part of its column lineage', unique(found.gaps).slice(0, 3).join('; '));
    } catch (error) {
      return lacking('no column lineage', `its SQL cannot be followed: ${messageOf(error)}`);
    }
  }

  /**
   * Prefers the catalog's columns, which mappings must fit. If catalog.json has all of those, its list is used: it has
   * the warehouse's order, and may be newer than a connector's last run.
   */
  private async columnsOf(dataset: Dataset): Promise<Field[] | undefined> {
    if (!this.inCatalog.has(dataset)) this.inCatalog.set(dataset, this.lookUp(dataset));
    const known = await this.inCatalog.get(dataset);
    const sighted = this.sighted(dataset);
    if (!known?.length) return sighted ?? this.traced.get(dataset);
    if (!sighted || !known.every(({ name }) => sighted.some((one) => sameName(one.name, name)))) return known;
    return sighted.map((column) => known.find(({ name }) => sameName(column.name, name)) ?? column);
  }

  private sighted(dataset: Dataset): Field[] | undefined {
    const sighting = this.sightings.get(dataset);
    return sighting && columnsIn(sighting);
  }

  private async lookUp(dataset: Dataset): Promise<Field[] | undefined> {
    const { clients, seen } = this.setting;
    const { catalog } = clients;
    const names = { named: catalog.named.bind(catalog), search: catalog.search.bind(catalog), seen };
    const fqn = (await newResolver({ ...clients, catalog: names }, false).resolve(dataset)).binding?.entity.fqn;
    if (fqn === undefined) return undefined;
    if (!seen.get(fqn)) seen.note(fqn, await catalog.named('table', fqn, 'columns'));
    return seen.get(fqn)?.columns;
  }
}
