import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { Json } from '../../support/catalog.ts';
import { countFigure, growthOf, OURS, rateFigure, type Side, type Turn, type Workload } from '../harness/bench.ts';
import { type Catalog, createTables, openCatalog } from '../harness/catalog.ts';
import { checkEach, checkEdges } from '../harness/checks.ts';
import { CONNECTOR, runConnector } from '../harness/connector.ts';
import { generated } from '../harness/inputs.ts';
import { commandRunner } from '../harness/lakeline.ts';
import { PASSES, twice, twoPasses } from './two-passes.ts';

const MODELS = 1000;

const project = (turn: Turn) => generated('dbt-project', ['--models', turn.sized(MODELS)]);

async function setUp(turn: Turn) {
  const [{ folder, expected }, catalog] = [await project(turn), await openCatalog(turn)];
  await createTables(catalog, expected, 'Postgres');
  return { folder, catalog, check: () => checkProject(catalog, expected) };
}

async function checkProject({ client, services: { hive } }: Catalog, expected: Json): Promise<void> {
  await checkEdges(client, hive, expected);
  await checkEach<Json>(expected.tables, async ({ name }) => {
    const table = await client.get(`/tables/name/${hive}.${name}?fields=columns`);
    assert.equal(table.description, `What ${table.name} holds.`, `The description of ${name}`);
    const descriptions = table.columns.map(({ description }: Json) => description);
    assert.deepEqual(
      descriptions,
      expected.columns.map((column: string) => `The ${column} of ${table.name}.`),
    );
  });
  await checkEach<Json>(expected.tests, async ({ name, passed }) => {
    const results = await client.get(
      `/dataQuality/testCases/testCaseResults/${hive}.${name}?startTs=0&endTs=${2 ** 42}`,
    );
    // The two sides give a warning different states.
    assert.deepEqual(
      results?.data.map((result: Json) => result.testCaseStatus === 'Success'),
      [passed],
      `The results of ${name}`,
    );
  });
}

const ours: Side = async (turn) => {
  const { folder, catalog, check } = await setUp(turn);
  const run = await commandRunner(turn, catalog);
  return twice(() => run(['dbt', folder, '--service', catalog.services.hive], turn.sized(MODELS)), check);
};

const theirs: Side = async (turn) => {
  const { folder, catalog, check } = await setUp(turn);
  const dbtConfigSource = {
    dbtConfigType: 'local',
    dbtManifestFilePath: join(folder, 'manifest.json'),
    dbtCatalogFilePath: join(folder, 'catalog.json'),
    dbtRunResultsFilePath: join(folder, 'run_results.json'),
  };
  const config = { type: 'DBT', dbtUpdateDescriptions: true, includeTags: true, dbtConfigSource };
  const source = { type: 'dbt', serviceName: catalog.services.hive, sourceConfig: { config } };
  return twice(() => runConnector(catalog, source, turn.sized(MODELS)), check);
};

export const dbt: Workload = {
  ...twoPasses('A dbt project of 1,000 models, beside the official ingestion', ours, theirs, project),
  figures(of) {
    const [first, second] = [of(OURS, 'first pass'), of(OURS, 'second pass')];
    return [
      rateFigure('first pass', first, of(CONNECTOR, 'first pass'), 20),
      countFigure('first pass: calls a model', first, ({ calls, units }) => Number(calls) / units, 10),
      rateFigure('second pass', second, of(CONNECTOR, 'second pass'), 5),
      countFigure('second pass: writes', second, ({ writes }) => writes, 0),
    ];
  },
};

export const growDbt = growthOf('dbt', { run: ours, passes: PASSES, prepare: project, underMib: 500 });
