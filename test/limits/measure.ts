// Prints how quickly each limit refuses, and the server's peak memory. Linux only. See docs/limits.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { builtCli } from '../support/build.ts';
import { openTestCatalog } from '../support/catalog.ts';
import { commitName } from '../support/delta-log.ts';
import { cleanEnv, type Env, settingsFor } from '../support/lakeline.ts';
import { tablePointer } from '../support/nessie-metadata.ts';
import { NessieStandIn } from '../support/nessie-stand-in.ts';
import { hiveTable, Run } from '../support/openlineage.ts';
import { S3StandIn } from '../support/s3-stand-in.ts';
import { CASES, type Case, MIB } from './cases.ts';
import { stalledRequests } from './stall.ts';

const TRIES = 5;
const [catalog, s3, nessie] = await Promise.all([openTestCatalog(), S3StandIn.start(), NessieStandIn.start()]);

type Request = Pick<Case, 'path' | 'body' | 'headers'>;

/** Gives each row a server of its own, since a peak never comes down. */
async function row(title: string, task: (url: string) => Promise<Answer[]>, more: Env = {}): Promise<void> {
  const env = cleanEnv({ ...settingsFor(catalog), ...s3.env, ...more, PORT: '0' });
  const server = spawn(process.execPath, [builtCli(), 'serve'], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  try {
    const [line] = await once(createInterface(server.stderr), 'line');
    const { url } = JSON.parse(line);
    await fetch(`${url}/health/liveness`);
    const answers = await task(url);
    const times = answers.map(({ ms }) => ms).sort((one, other) => one - other);
    const statuses = [...new Set(answers.map(({ status }) => status))].sort().join(', ');
    const peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))?.[1]) / 1024;
    console.log(`| ${title} | ${statuses} | ${times[times.length >> 1]?.toFixed(0)} | ${peak.toFixed(0)} |`);
  } finally {
    server.kill('SIGKILL');
  }
}

interface Answer {
  status: number | 'reset';
  ms: number;
}

async function send(url: string, { path, body, headers }: Request): Promise<Answer> {
  const init = { method: 'POST', body: body(), headers, duplex: 'half' } as const;
  const startedAt = performance.now();
  const response = await fetch(url + path, init).catch(() => undefined);
  const text = await response?.text();
  if (process.argv.includes('--answers')) console.error(text?.slice(0, 300));
  return { status: response?.status ?? 'reset', ms: performance.now() - startedAt };
}

async function inTurn(url: string, request: Request): Promise<Answer[]> {
  const answers: Answer[] = [];
  while (answers.length < TRIES) answers.push(await send(url, request));
  return answers;
}

const lineage = (text: string): Request => {
  const bytes = Buffer.from(text);
  return { path: '/api/v1/lineage', body: () => bytes };
};
const event = new Run('load').event('COMPLETE', 1, { outputs: [hiveTable('sales.orders')] });
const ordinary = lineage(JSON.stringify(event));
const largest = lineage(JSON.stringify({ ...event, padding: 'x'.repeat(16 * MIB - 1000) }));

console.log('| Request | Answer | Median ms | Peak MiB |\n| --- | --- | --- | --- |');
await row('An ordinary event, for comparison', (url) => inTurn(url, ordinary));
for (const request of CASES) await row(request.limit, (url) => inTurn(url, request));
for (const [title, count, bytes] of [
  ['One more than 1,024 in flight', 1024, 1],
  ['One more with 64 MiB held', 4, 16 * MIB],
] as const) {
  await row(title, async (url) => {
    const release = await stalledRequests(url, count, bytes);
    return inTurn(url, ordinary).finally(release);
  });
}
await row('50 valid events of 16 MiB at once', (url) =>
  Promise.all(Array.from({ length: 50 }, () => send(url, largest))),
);

function store(key: string, bytes: number): void {
  const file = join(s3.root, 'lake', key);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, '{"');
  truncateSync(file, bytes);
}
const manual = (name: string, data: object) => (url: string) =>
  inTurn(url, { path: `/functions/${name}`, body: () => JSON.stringify(data) });
store(`delta/_delta_log/${commitName(0)}`, 33 * MIB);
await row('A Delta commit with a line of 33 MiB', manual('delta', { location: 's3://lake/delta' }));
store('dbt/manifest.json', 501 * MIB);
await row('A dbt manifest of 501 MiB', manual('dbt', { location: 's3://lake/dbt' }));
store('iceberg.json', 129 * MIB);
nessie.commit([{ key: ['sales', 'orders'], content: tablePointer('1', 's3://lake/iceberg.json') }]);
await row('Iceberg metadata of 129 MiB', manual('nessie', { full: true }), { NESSIE_URL: nessie.url });
await Promise.all([catalog.close(), s3.close(), nessie.close()]);
