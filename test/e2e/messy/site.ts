// A curated catalog beside a lake, driven as an operator would: by commands, with a config file that changes.
import { expect } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { field } from '../../support/delta-log.ts';
import { type LakeTable, namesOf } from '../../support/lake-table.ts';
import { type Dataset, lifecycle, Run, schema, symlink, withFacets } from '../../support/openlineage.ts';
import { ownSite } from '../lineage/site.ts';

export const CURATED = { description: 'By a person', tags: ['PII.Sensitive'] };
export const BARE = { description: undefined, tags: [] };
export const PROD = 'hive://hms:9083';
export const DEV = 'hive://hms-dev:9083';

export const fields = (...names: string[]) => names.map((name) => field(name, 'string'));
/** With column mapping on. */
export const mapped = (ids: Record<string, number>) =>
  Object.entries(ids).map(([name, id]) => field(name, 'string', { id }));
export const columnsOf = async (table: LakeTable) => namesOf((await table.entity()).columns);
export const named = (namespace: string, name: string, ...columns: string[]): Dataset => ({
  namespace,
  name,
  facets: columns.length > 0 ? schema(...columns) : {},
});
export const rewritten = (dataset: Dataset) => withFacets(dataset, lifecycle('OVERWRITE'));
export const dropped = (dataset: Dataset) => withFacets(dataset, lifecycle('DROP'));

export async function messySite() {
  const site = await ownSite();
  const { lake, person } = site;
  let minute = 0;

  async function command(...args: string[]): Promise<Json> {
    const result = await lake.run([...args, '--json']);
    expect(result.code, result.stderr + result.stdout).toBe(0);
    return result.json();
  }

  return {
    site,
    lake,
    person,
    command,
    configure: (config: object) => lake.configure({ services: site.services, ...config }),
    problems: (): Promise<Json[]> => command('problems'),
    /** The entity for `db.table`, whatever folder it is in. */
    table: (name: string, key = `${name.replace('.', '.db/')}`) =>
      lake.at(key, lake.hiveName(...(name.split('.') as [string, string]))),
    /** As Spark names a table. */
    spark: (name: string, key: string, metastore = PROD, bucket = lake.root): Dataset =>
      withFacets({ namespace: bucket, name: key }, symlink(metastore, name)),
    /** A connector has made it, and a person has curated these columns. */
    async crawled(table: LakeTable, columns: string[], curated = ['email'], extra = {}): Promise<void> {
      const typed = columns.map((name) => ({ name, dataType: 'STRING', dataTypeDisplay: 'string' }));
      await lake.catalog.bot.createTable(table.fqn.split('.'), typed, {
        sourceHash: 'crawler',
        tableType: 'Regular',
        ...extra,
      });
      for (const path of curated) await table.curate(path, CURATED);
    },
    ran(job: string, inputs: Dataset[], outputs: Dataset[], namespace?: string): Promise<Json> {
      minute += 10;
      return site.send(new Run(job, { namespace }).succeeds(minute, { inputs, outputs }));
    },
  };
}

/** All of an entity that a person or a source decides. */
export async function contentOf(table: LakeTable): Promise<Json> {
  const { version, updatedAt, updatedBy, changeDescription, incrementalChangeDescription, ...content } =
    await table.entity();
  const isEmpty = (value: unknown) => value && typeof value === 'object' && Object.keys(value).length === 0;
  // The server notes who put a tag there, and takes no word for it.
  return JSON.parse(
    JSON.stringify(content, (key, value) => (isEmpty(value) || key.startsWith('applied') ? undefined : value)),
  );
}
