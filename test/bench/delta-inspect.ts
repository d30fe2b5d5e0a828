// Compares `lakeline inspect` with delta-rs on a large log, from disk and from MinIO.
//   npx tsx test/bench/delta-inspect.ts [--files 1000000] [--rounds 3]
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import { S3 } from '@aws-sdk/client-s3';
import type { DeltaColumnStats } from '../../shared/delta/facts.ts';
import { readDeltaTable } from '../../shared/delta/read-table.ts';
import { parseLocation } from '../../shared/storage/location.ts';
import { openStorage, type Storage } from '../../shared/storage/storage.ts';
import { pythonWith } from '../stack/python.ts';
import { startMinio } from '../stack/servers.ts';
import { builtCli } from '../support/build.ts';

interface Totals {
  version: number;
  numFiles: number;
  sizeInBytes: number;
  numRecords: number;
}

interface Run {
  cpuSeconds: number;
  peakMib: number;
  answer: Totals & { columnStats: DeltaColumnStats[] };
}

const MAX_CPU_RATIO = 0.5;
const MAX_PEAK_MIB = 200;

const run = promisify(execFile);
const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const { values: flags } = parseArgs({
  options: { files: { type: 'string', default: '1000000' }, rounds: { type: 'string', default: '3' } },
});

const lakeline = builtCli();
const python = await pythonWith(['deltalake==1.7.0', 'pyarrow==27.0.0']);
const folder = join(tmpdir(), `lakeline-bench-delta-${flags.files}`);
const expected = await makeTable();
const appendName = `_delta_log/${`${expected.version + 1}`.padStart(20, '0')}.json`;
await rm(join(folder, appendName), { force: true });

const minio = await startMinio();
delete process.env.AWS_PROFILE;
delete process.env.AWS_SESSION_TOKEN;
Object.assign(process.env, {
  AWS_ENDPOINT_URL: minio.endpoint,
  AWS_ACCESS_KEY_ID: minio.accessKey,
  AWS_SECRET_ACCESS_KEY: minio.secretKey,
  AWS_REGION: 'us-east-1',
  AWS_ALLOW_HTTP: 'true',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
});
const s3 = new S3({ endpoint: minio.endpoint, forcePathStyle: true });
const upload = (name: string, Body: string | Buffer) => s3.putObject({ Bucket: 'bench', Key: `big/${name}`, Body });
try {
  await s3.createBucket({ Bucket: 'bench' });
  for (const name of await readdir(join(folder, '_delta_log'))) {
    await upload(`_delta_log/${name}`, await readFile(join(folder, '_delta_log', name)));
  }
  await compare('disk', folder);
  await compare('MinIO', 's3://bench/big');
  await showAppend('disk', parseLocation(folder), (text) => writeFile(join(folder, appendName), text));
  await showAppend('MinIO', 's3://bench/big', (text) => upload(appendName, text));
} finally {
  s3.destroy();
  await minio.stop();
  await rm(join(folder, appendName), { force: true });
}

/** The log takes a minute to make, so it is kept between runs. */
async function makeTable(): Promise<Totals> {
  const totalsFile = join(folder, 'expected.json');
  if (!existsSync(totalsFile)) {
    console.error(`Making a log of ${flags.files} files in ${folder}`);
    await rm(folder, { recursive: true, force: true });
    await run(python, [beside('make-big-delta-log.py'), folder, flags.files]);
  }
  return totalsOf(JSON.parse(await readFile(totalsFile, 'utf8')));
}

async function compare(source: string, table: string): Promise<void> {
  const inspect = [process.execPath, lakeline, 'inspect', table, '--json'];
  const peer: Run[] = [];
  const plain: Run[] = [];
  const withStats: Run[] = [];
  for (let round = 0; round < Number(flags.rounds); round++) {
    const theirs = await measure([python, beside('delta-peer.py'), table]);
    plain.push(await measure(inspect));
    const ours = await measure([...inspect, '--stats']);
    assert(theirs.answer.columnStats.length > 0);
    for (const { name, nullCount } of theirs.answer.columnStats) {
      assert.equal(ours.answer.columnStats.find((column) => column.name === name)?.nullCount, nullCount, name);
    }
    peer.push(theirs);
    withStats.push(ours);
  }

  console.log(`\n${expected.numFiles} files from ${source}: median (least to most) of ${flags.rounds} rounds`);
  console.table({
    'delta-rs': usageOf(peer),
    inspect: againstPeer(plain, peer),
    'inspect --stats': againstPeer(withStats, peer),
  });
}

async function measure(command: string[]): Promise<Run> {
  const result: Run = JSON.parse((await run(python, [beside('delta-usage.py'), ...command])).stdout);
  assert.deepEqual(totalsOf(result.answer), expected, command.join(' '));
  return result;
}

function usageOf(runs: Run[]): object {
  const cpu = runs.map(({ cpuSeconds }) => cpuSeconds);
  const peak = runs.map(({ peakMib }) => peakMib);
  return { 'CPU s': spread(cpu, 2), 'peak RSS MiB': spread(peak, 0) };
}

function againstPeer(runs: Run[], peer: Run[]): object {
  const ratios = (key: 'cpuSeconds' | 'peakMib') => runs.map((ours, round) => ours[key] / (peer[round] as Run)[key]);
  const isMet = median(ratios('cpuSeconds')) <= MAX_CPU_RATIO && runs.every(({ peakMib }) => peakMib < MAX_PEAK_MIB);
  if (!isMet) process.exitCode = 1;
  return {
    ...usageOf(runs),
    'CPU ratio': spread(ratios('cpuSeconds'), 2),
    'RSS ratio': spread(ratios('peakMib'), 3),
    target: isMet ? 'met' : 'missed',
  };
}

async function showAppend(source: string, table: string, commit: (text: string) => Promise<unknown>): Promise<void> {
  const opened: string[] = [];
  const storage = noting(opened, openStorage({ endpoint: minio.endpoint }));
  const add = { path: 'new.parquet', partitionValues: {}, size: 1, dataChange: true, stats: '{"numRecords":7}' };

  const fullStart = performance.now();
  const full = await readDeltaTable(storage, table, { stats: 'nulls' });
  const fullMs = performance.now() - fullStart;
  await commit(`${JSON.stringify({ commitInfo: { operation: 'WRITE' } })}\n${JSON.stringify({ add })}\n`);
  opened.length = 0;
  const appendStart = performance.now();
  const next = await readDeltaTable(storage, table, { stats: 'nulls', previous: full?.memo });
  const appendMs = performance.now() - appendStart;
  storage.close();

  assert.equal(next?.facts.numRecords, expected.numRecords + 7);
  assert.deepEqual(opened, [`${table}/${appendName}`]);
  console.log(
    `An append on ${source} opened only ${appendName}, and took ${appendMs.toFixed(1)} ms:` +
      ` 1/${Math.round(fullMs / appendMs)} of a full read.`,
  );
}

function noting(opened: string[], storage: Storage): Storage {
  return {
    ...storage,
    read(location, range) {
      opened.push(location);
      return storage.read(location, range);
    },
    stream(location, range) {
      opened.push(location);
      return storage.stream(location, range);
    },
  };
}

function totalsOf({ version, numFiles, sizeInBytes, numRecords }: Totals): Totals {
  return { version, numFiles, sizeInBytes, numRecords };
}

function median(values: number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1] ?? Number.NaN;
}

function spread(values: number[], digits: number): string {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)];
  return `${middle.toFixed(digits)} (${least.toFixed(digits)} to ${most.toFixed(digits)})`;
}
