import { joinFqn, safeName, splitFqn } from '../../shared/catalog/fqn.ts';
import { SeenTables } from '../../shared/catalog/seen-tables.ts';
import { catalogDataset, type Dataset, hiveDataset } from '../../shared/claims/dataset.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { Config } from '../../shared/config/schema.ts';
import type { Clients } from '../../shared/function.ts';
import { byRule } from '../../shared/resolver/suggested-rules.ts';
import type { Relation } from '../../shared/sources/dbt/relation.ts';
import { sameName } from '../../shared/sql/tree.ts';
import { groupBy } from '../../shared/util/collections.ts';

/** What the catalog calls the database of a system that has none. */
const NO_DATABASE = 'default';
const METASTORE = [NO_DATABASE, 'spark_catalog'];

/** Names a project's relations as datasets. */
export class Naming {
  constructor(
    private readonly config: Config,
    private readonly service: string,
  ) {}

  /** A metastore table gets the name that Spark's events give it, so that both sources describe one dataset. */
  datasetOf(relation: Relation): Dataset {
    const { schema, name } = relation;
    const database = this.mapped(relation) ?? relation.database;
    const inMetastore = database === undefined || METASTORE.includes(database.toLowerCase());
    if (inMetastore && this.service === this.config.services.hive) return hiveDataset(schema, name);
    return catalogDataset('table', fqnOf([this.service, ...(database ? [database] : []), schema, name]));
  }

  /** The name that its table has, unless a rule or the catalog's spelling says otherwise. */
  fqnOf(relation: Relation): string {
    const database = this.mapped(relation) ?? relation.database ?? NO_DATABASE;
    const isNone = METASTORE.includes(database.toLowerCase()) && this.service === this.config.services.hive;
    return fqnOf([this.service, isNone ? NO_DATABASE : database, relation.schema, relation.name]);
  }

  /** Lists the schemas of these relations. */
  async tablesAround({ catalog }: Clients, relations: Relation[]): Promise<SeenTables> {
    const seen = new SeenTables();
    const schemas = groupBy(relations, (relation) => joinFqn(splitFqn(this.fqnOf(relation)).slice(0, -1)));
    for (const [schema, own] of schemas) await seen.list(catalog, schema, own.length);
    return seen;
  }

  /**
   * Databases that the catalog lacks, though it has one of their tables under `default`. They are likely one database
   * under two names, so creating them would double every table.
   */
  async doubtfulDatabases({ catalog }: Clients, relations: Relation[]): Promise<Map<string, Problem>> {
    const doubtful = new Map<string, Problem>();
    const isLive = async (kind: 'database' | 'table', ...parts: string[]): Promise<boolean> => {
      const entity = await catalog.named(kind, fqnOf([this.service, ...parts]));
      return entity !== undefined && !entity.deleted;
    };
    const unmapped = relations.filter((relation) => relation.database && this.mapped(relation) === undefined);
    for (const [database, own] of groupBy(unmapped, (relation) => relation.database ?? '')) {
      if (METASTORE.includes(database.toLowerCase()) || !(await isLive('database', NO_DATABASE))) continue;
      if (await isLive('database', database)) continue;
      for (const { schema, name } of own) {
        if (!(await isLive('table', NO_DATABASE, schema, name))) continue;
        doubtful.set(database, {
          cause: 'unresolved',
          message: `${this.service} has no database ${database}, but has its tables under ${NO_DATABASE}, so none is created`,
          ...byRule(
            { dbt: { databases: { [database]: NO_DATABASE } } },
            `Map ${database} to itself, or add to the config file`,
          ),
        });
        break;
      }
    }
    return doubtful;
  }

  private mapped({ database }: Relation): string | undefined {
    const { databases } = this.config.dbt;
    return Object.entries(databases).find(([name]) => sameName(name, database))?.[1] ?? databases['*'];
  }
}

function fqnOf(parts: string[]): string {
  return joinFqn(parts.map(safeName));
}
