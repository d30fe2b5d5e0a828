// Real producers' output with one part broken, through the whole of the code that reads it.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { InvalidInput } from '../../../events/errors.ts';
import { toSourceColumns } from '../../../shared/catalog/columns/source-column.ts';
import { readMetadataFile } from '../../../shared/sources/iceberg/metadata-file.ts';
import { tableIn } from '../../../shared/sources/iceberg/table.ts';
import { viewIn } from '../../../shared/sources/iceberg/view.ts';
import { artifactsOf, writeFiles } from '../../e2e/dbt/artifacts.ts';
import type { Json } from '../../support/catalog.ts';
import { inProcess } from '../../support/in-process.ts';
import { fixtureBytes } from '../../support/nessie-fixtures.ts';
import { captured, SCENARIOS } from '../../support/openlineage.ts';
import { tempFolder } from '../../support/temp.ts';
import { mangledText, mangledValue, seeded } from '../events/mangle.ts';

/** Set TEST_RUNS to a factor such as 20 to try more. */
const runs = (usual: number) => ({
  ...seeded,
  numRuns: usual * Number(process.env.TEST_RUNS ?? 1),
  endOnFailure: true,
});

function expectInvalid(error: unknown): void {
  if (!(error instanceof InvalidInput)) throw error;
  expect(error.message).toMatch(/\w+ \w+/);
  expect(error.message).not.toMatch(/Cannot read properties|is not a function|is not iterable|\[object Object\]/);
}

const mangledFile = (json: Json) =>
  fc.oneof(
    { weight: 4, arbitrary: mangledValue(json).map((value) => JSON.stringify(value)) },
    { weight: 1, arbitrary: mangledText(JSON.stringify(json)) },
  );

it('applies a mangled OpenLineage event, or refuses it as invalid', async () => {
  const events = SCENARIOS.flatMap((name) =>
    captured(name)
      .events.filter(({ outputs }) => outputs?.length)
      .slice(-1),
  );
  let applied = 0;
  await fc.assert(
    fc.asyncProperty(fc.oneof(...events.map(mangledValue)), async (event) => {
      const world = inProcess({ namespaces: [{ namespace: 'duckdb://*', service: 'duckdb', create: true }] });
      const outcome = await world.worker().run('lineage', event).catch(expectInvalid);
      if (!outcome) return void expect(world.writes).toEqual([]);
      applied++;
      expect(outcome.failures).toEqual([]);
      expect((await world.problems()).filter(({ cause }) => cause === 'refused')).toEqual([]);
    }),
    runs(80),
  );
  expect(applied).toBeGreaterThan(40);
});

it('applies mangled dbt artifacts, or names the file that is invalid', async () => {
  const files: Record<string, Json> = artifactsOf('shop', {
    day: 1,
    models: {
      raw: { built: ['id', 'address struct<city:string>'] },
      orders: {
        sql: 'select id from {raw}',
        built: ['id'],
        description: 'Orders',
        tags: ['daily'],
        columns: { id: { name: 'id', description: 'Key', meta: { openmetadata: { tags: ['PII.None'] } } } },
        meta: { owner: 'admin', openmetadata: { tier: 'Tier.Tier1' } },
      },
    },
    tests: { unique_id: { on: 'orders', column_name: 'id', result: { status: 'fail', failures: 2 } } },
  });
  const broken = Object.entries(files).map(([name, json]) => fc.record({ [name]: mangledFile(json) }));
  let applied = 0;
  await fc.assert(
    fc.asyncProperty(fc.oneof(...broken), async (file) => {
      const [folder, [name = '']] = [tempFolder(), Object.keys(file)];
      writeFiles(folder, { ...files, ...file });
      const outcome = await inProcess()
        .worker()
        .run('dbt', { location: `file://${folder}` }, true)
        .catch((error: Error) => {
          expectInvalid(error);
          expect(error.message).toContain(name);
        });
      for (const { subject, reason } of outcome?.failures ?? []) expect(`${subject} ${reason}`).toContain(name);
      if (outcome?.changes.length) applied++;
    }),
    runs(40),
  );
  expect(applied).toBeGreaterThan(20);
});

it.each([
  ['table', 'metadata/12-orders.json', tableIn],
  ['view', 'metadata/14-eu_orders.json', viewIn],
])("reads an Iceberg %s's mangled metadata, or refuses it as invalid", async (_, name, reader) => {
  await fc.assert(
    fc.asyncProperty(mangledFile(JSON.parse(fixtureBytes(name).toString())), async (text) => {
      async function* stream() {
        yield Buffer.from(text);
      }
      await readMetadataFile({ stream }, 's3://lake/t.metadata.json')
        .then((json) => toSourceColumns(reader(json).fields))
        .catch(expectInvalid);
    }),
    runs(300),
  );
});
