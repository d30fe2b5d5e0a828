// The largest inputs that docs/limits.md allows, for measure.ts.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DeltaLog, field } from '../support/delta-log.ts';
import { field as icebergField, tableMetadata, tablePointer } from '../support/nessie-metadata.ts';
import type { NessieStandIn } from '../support/nessie-stand-in.ts';
import { type columnLineage, type Dataset, hiveTable, Run, type Told, withFacets } from '../support/openlineage.ts';
import { columnNames, MIB } from './cases.ts';

export interface Site {
  /** The folder of the bucket `lake`. */
  lake: string;
  nessie: NessieStandIn;
}

export interface Post {
  path: string;
  body: string;
}

export interface Largest {
  title: string;
  /** Version 0 is sent twice, and then version 1, which differs from it. */
  version(version: number, site: Site): Post;
  /** Sent first, and not measured. */
  before?(): Post;
  usesNessie?: true;
}

const lineage = (body: unknown): Post => ({ path: '/api/v1/lineage', body: JSON.stringify(body) });
const manual = (name: string, data: object): Post => ({ path: `/functions/${name}`, body: JSON.stringify(data) });
const run = (version: number, told: Told) => lineage(new Run('load').event('COMPLETE', version + 1, told));
const times = <Item>(length: number, item: (index: number) => Item) => Array.from({ length }, (_, at) => item(at));
const tables = (prefix: string, count: number) => times(count, (index) => hiveTable(`${prefix}.t${index}`));
/** A tenth of the names are new in each version. */
const changing = (count: number, version: number) =>
  columnNames(count).map((name, index) => (index % 10 === 0 ? `${name}v${version}` : name));
const overwritten = { lifecycleStateChange: { lifecycleStateChange: 'OVERWRITE' } };

type Mappings = Parameters<typeof columnLineage>;

function traced(output: Dataset, mappings: Mappings): Dataset {
  const fields: Record<string, { inputFields: object[] }> = {};
  for (const [{ namespace, name }, from, to] of mappings) {
    fields[to] ??= { inputFields: [] };
    fields[to].inputFields.push({ namespace, name, field: from });
  }
  return withFacets(output, overwritten, { columnLineage: { fields } });
}

function allToAll(width: number, namespace: string) {
  return (version: number) => {
    const names = changing(width, version);
    const [input, output] = ['a.b', 'a.c'].map((name) => ({ ...hiveTable(name, names), namespace })) as [
      Dataset,
      Dataset,
    ];
    const mappings = names.flatMap((to) => names.map((from): Mappings[0] => [input, from, to]));
    return run(version, { inputs: [input], outputs: [traced(output, mappings)] });
  };
}

function wideRun(version: number): Post {
  const names = changing(20_000, version);
  const [input, output] = [hiveTable('a.b', names), hiveTable('a.c', names)];
  const described = { schema: { fields: names.map((name) => ({ name, type: 'int', description: `Of ${name}` })) } };
  const mappings = names.map((name): Mappings[0] => [input, name, name]);
  return run(version, { inputs: [input], outputs: [traced(withFacets(output, described), mappings)] });
}

function store({ lake }: Site, key: string, text: string): void {
  mkdirSync(dirname(join(lake, key)), { recursive: true });
  writeFileSync(join(lake, key), text);
}

let log: DeltaLog;

function wideDeltaTable(version: number, { lake }: Site): Post {
  const names = changing(20_000, version);
  const fields = names.map((name, index) => field(name, 'long', { id: index + 1, comment: `Of ${name}` }));
  log = version === 0 ? new DeltaLog(join(lake, 'a.db/wide'), { fields }) : log.alter({ fields });
  log.append(1, { nullCount: Object.fromEntries(names.map((_, index) => [`col-${index + 1}`, 0])) });
  return manual('delta', { location: 's3://lake/a.db/wide' });
}

function longIcebergTable(version: number, site: Site): Post {
  const summary = Object.fromEntries(times(16, (index) => [`total-of-a-kind-${index}`, '123456']));
  const snapshot = JSON.stringify({ 'timestamp-ms': 1, summary, 'manifest-list': `s3://lake/${'m'.repeat(80)}.avro` });
  const older = (index: number) => `{"snapshot-id":${8n * 10n ** 18n + BigInt(index)},${snapshot.slice(1)},`;
  const snapshots = times(Math.floor((127 * MIB) / older(0).length), older).join('');
  const fields = changing(10, version).map((name, index) => icebergField(index + 1, name));
  const text = tableMetadata('s3://lake/long', { fields, rows: version });
  store(site, `long/${version}.json`, text.replace('"snapshots":[', `"snapshots":[${snapshots}`));
  const content = tablePointer('1', `s3://lake/long/${version}.json`, version);
  site.nessie.commit([{ key: ['sales', 'long'], content }]);
  return manual('nessie', { full: true });
}

/** Most of a real manifest is what we do not read: macros, and each node's config. */
function largeManifest(version: number, site: Site): Post {
  const unread = Object.fromEntries(times(4000, (index) => [`setting_${index}`, { on: false, of: ['some', 'text'] }]));
  const rest = JSON.stringify({ unrendered_config: unread }).slice(1);
  const count = Math.floor((499 * MIB) / (rest.length + 700));
  const nodes = times(count, (index) => {
    const columns = changing(3, index % 100 === 0 ? version : 0).map((name) => [name, { name, data_type: 'int' }]);
    const node = {
      name: `m${index}`,
      resource_type: 'model',
      package_name: 'shop',
      schema: 'marts',
      original_file_path: `m${index}.sql`,
      compiled_code: 'select 1 as c1',
      config: { materialized: index % 10 === 0 ? 'table' : 'ephemeral' },
      columns: Object.fromEntries(columns),
    };
    return `"model.shop.m${index}":${JSON.stringify(node).slice(0, -1)},${rest}`;
  });
  const metadata = { project_name: 'shop', adapter_type: 'spark', generated_at: `2025-01-0${version + 1}T00:00:00Z` };
  store(site, 'dbt/manifest.json', `{"metadata":${JSON.stringify(metadata)},"nodes":{${nodes.join()}}}`);
  return manual('dbt', { location: 's3://lake/dbt' });
}

function longSql(edges: number) {
  return (version: number) => {
    const line = `select token, 'a@b.c' as mail from t${version} where password = 'xyz' union all `;
    return run(version, { ...one, inputs: tables('a', edges), sql: line.repeat((16 * MIB - 2000) / line.length) });
  };
}

const one = { inputs: [hiveTable('a.b')], outputs: [hiveTable('a.c')] };

export const LARGEST: Largest[] = [
  { title: 'An ordinary run, for comparison', version: (version) => run(version, { ...one, sql: `-- ${version}` }) },
  { title: '316 × 316 mappings', version: allToAll(316, 'hive://metastore:9083') },
  { title: '498 × 498 mappings, the most that fit', version: allToAll(498, 'hive://m') },
  { title: '20,000 columns in a run, mapped and described', version: wideRun },
  {
    title: '10,000 datasets in a run',
    version: (version) =>
      run(version, { inputs: tables('a', 9999).slice(version * 1000), outputs: [traced(hiveTable('b.c'), [])] }),
  },
  {
    title: '2,000 inputs and 2,000 outputs, traced',
    version(version) {
      const inputs = tables('a', 2000);
      const outputs = tables('b', 2000).map((output, index) =>
        traced(output, [[inputs[index % 10 === 0 ? index + version : index] as Dataset, 'id', 'id']]),
      );
      return run(version, { inputs, outputs });
    },
  },
  {
    title: '50,000 edges: 250 inputs and 200 outputs, not traced',
    version: (version) => run(version, { inputs: tables('a', 250 - version), outputs: tables('b', 200) }),
  },
  {
    title: 'A batch of 10,000 events',
    version: (version) =>
      lineage(
        times(10_000, (index) => {
          const told = { inputs: [hiveTable(`a.t${index % 200}`)], outputs: [hiveTable(`b.t${index % 200}`)] };
          return new Run(`job_${index % 200}_x`).event('COMPLETE', version * 10_000 + index, told);
        }),
      ),
  },
  {
    title: '16 MiB of SQL',
    version: longSql(1),
  },
  { title: '64 MiB of SQL: 16 on each of 4 edges', version: longSql(4) },
  {
    title: '1,000,000 values in a facet',
    version(version) {
      const plan = Object.fromEntries(times(999_000, (index) => [`k${index}`, 'v']));
      return run(version, { ...one, runFacets: { plan } });
    },
  },
  { title: '20,000 columns in a Delta log', version: wideDeltaTable },
  {
    title: '20,000 columns in a declaration',
    before: () => run(0, { outputs: [hiveTable('a.b', columnNames(20_000))] }),
    version(version) {
      const columns = changing(20_000, version).map((name, at) => [`c${at}`, { description: name, pii: at % 2 === 0 }]);
      return manual('govern', { tables: [{ table: 'a.b', columns: Object.fromEntries(columns) }] });
    },
  },
  {
    title: '10,000 tables in a declaration',
    before: () => run(0, { inputs: tables('a', 1000) }),
    version: (version) =>
      manual('govern', {
        name: 'all',
        tables: changing(10_000, version).map((description, index) => ({ table: `a.t${index}`, description })),
      }),
  },
  { title: 'Iceberg metadata of 128 MiB', version: longIcebergTable, usesNessie: true },
  { title: 'A dbt manifest of 500 MiB, with no tables to write', version: largeManifest },
];
