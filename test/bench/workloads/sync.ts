import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { factsIn } from '../../stack/delta-rs.ts';
import type { Json } from '../../support/catalog.ts';
import { BASELINE, baselineSide, cpuFigure } from '../harness/baseline.ts';
import { countFigure, growthOf, OURS, rateFigure, type Side, type Turn, type Workload } from '../harness/bench.ts';
import { type Catalog, openCatalog } from '../harness/catalog.ts';
import { checkEach } from '../harness/checks.ts';
import { CONNECTOR, runConnector } from '../harness/connector.ts';
import { deltaRsPython, generated } from '../harness/inputs.ts';
import { commandRunner } from '../harness/lakeline.ts';
import { keptBucket } from '../harness/stack.ts';
import { PASSES, twice, twoPasses } from './two-passes.ts';

const TABLES = 1000;

/** A bucket of tables, each a copy of a pattern with an id of its own. Only the connector opens data files. */
async function smallTables(turn: Turn, withData = true) {
  const { id, folder, expected } = await generated('small-delta-tables', [], await deltaRsPython());
  const [store, count] = [await turn.stack.minio(), turn.sized(TABLES)];
  const bucket = `${id}-${count}${withData ? '' : '-logs'}`;
  const tables = Array.from({ length: count }, (_, index) => ({ name: `t${index}`, pattern: index % expected.length }));
  await keptBucket(store, bucket, () =>
    checkEach(tables, async ({ name, pattern }) => {
      const source = join(folder, String(pattern));
      for (const file of readdirSync(source, { recursive: true, encoding: 'utf8' })) {
        if (!file.endsWith('.json') && !(withData && file.endsWith('.parquet'))) continue;
        const bytes = readFileSync(join(source, file));
        const Body = file.endsWith('.json')
          ? bytes.toString().replace(/(?<="metaData":\{"id":")[^"]+/, randomUUID())
          : bytes;
        await store.s3.putObject({ Bucket: bucket, Key: `${name}/${file}`, Body });
      }
    }),
  );
  const check = ({ client, services }: Catalog, part: (facts: Json) => unknown) =>
    checkEach(tables, async ({ name, pattern }) => {
      const table = await client.table(`${services.delta}.default.${bucket}.${name}`);
      assert(table, `The catalog lacks ${name}`);
      assert.deepEqual(part(factsIn(table)), part(expected[pattern]));
    });
  return { bucket, count, env: store.env, check };
}

function ours(withData: boolean): Side {
  return async (turn) => {
    const [{ bucket, count, env, check }, catalog] = [await smallTables(turn, withData), await openCatalog(turn)];
    const run = await commandRunner(turn, catalog, env);
    return twice(
      () => run(['sync', `s3://${bucket}`], count),
      () => check(catalog, (facts) => facts),
    );
  };
}

const theirs: Side = async (turn) => {
  const [{ bucket, count, env, check }, catalog] = [await smallTables(turn), await openCatalog(turn)];
  const securityConfig = {
    awsRegion: env.AWS_REGION,
    endPointURL: env.AWS_ENDPOINT_URL,
    awsAccessKeyId: env.AWS_ACCESS_KEY_ID,
    awsSecretAccessKey: env.AWS_SECRET_ACCESS_KEY,
  };
  const source = {
    type: 'deltalake',
    serviceName: catalog.services.delta,
    serviceConnection: {
      config: { type: 'DeltaLake', configSource: { connection: { securityConfig }, bucketName: bucket } },
    },
    sourceConfig: { config: { type: 'DatabaseMetadata' } },
  };
  // It writes nothing but columns.
  return twice(
    () => runConnector(catalog, source, count, env),
    () => check(catalog, ({ columns }) => columns),
  );
};

const besidePeer = twoPasses(
  '1,000 small Delta tables, beside the official connector',
  ours(true),
  theirs,
  smallTables,
);

export const sync: Workload = {
  ...besidePeer,
  sides: (options) => ({ ...besidePeer.sides(options), ...baselineSide(options, ours(true)) }),
  figures: (of) => [
    ...PASSES.map((pass) => rateFigure(pass, of(OURS, pass), of(CONNECTOR, pass), pass === 'first pass' ? 15 : 5)),
    cpuFigure('first pass', of(OURS, 'first pass'), of(BASELINE, 'first pass'), { atMost: 0.5 }),
    countFigure(
      'second pass: calls a table',
      of(OURS, 'second pass'),
      ({ calls, units }) => Number(calls) / units,
      0.1,
    ),
    countFigure('second pass: writes', of(OURS, 'second pass'), ({ writes }) => writes, 0),
  ],
};

export const growSync = growthOf('sync', {
  run: ours(false),
  passes: PASSES,
  underMib: 200,
  prepare: (turn) => smallTables(turn, false),
});
