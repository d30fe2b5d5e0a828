// Prints how quickly each limit refuses, how long the largest legal inputs hold the event loop, and the server's peak
// memory. Arguments choose rows by a part of their title. Linux only. See docs/limits.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { Agent, fetch } from 'undici';
import { builtCli } from '../support/build.ts';
import { openTestCatalog, type TestCatalog } from '../support/catalog.ts';
import { commitName } from '../support/delta-log.ts';
import { cleanEnv, type Env, settingsFor } from '../support/lakeline.ts';
import { tablePointer } from '../support/nessie-metadata.ts';
import { NessieStandIn } from '../support/nessie-stand-in.ts';
import { hiveTable, Run } from '../support/openlineage.ts';
import { S3StandIn } from '../support/s3-stand-in.ts';
import { CASES, type Case, MIB } from './cases.ts';
import { LARGEST, type Largest, type Post } from './largest.ts';
import { stalledRequests } from './stall.ts';

const TRIES = 5;
const PROBE = fileURLToPath(new URL('loop-probe.cjs', import.meta.url));
const { values: flags, positionals: words } = parseArgs({
  options: { answers: { type: 'boolean' } },
  allowPositionals: true,
});
const [s3, nessie] = await Promise.all([S3StandIn.start(), NessieStandIn.start()]);
// The largest inputs are answered after minutes.
const dispatcher = new Agent({ headersTimeout: 0 });

type Request = Pick<Case, 'path' | 'body' | 'headers'>;

interface Measured {
  url: string;
  catalog: TestCatalog;
  /** The longest since the last call. */
  stall(): Promise<{ cpu: number; wall: number }>;
}

/** Gives each row a server of its own, since a peak never comes down. The catalog runs in this process. */
async function measure(title: string, task: (server: Measured) => Promise<unknown[]>, more: Env = {}): Promise<void> {
  if (words.length > 0 && !words.some((word) => title.includes(word))) return;
  const catalog = await openTestCatalog();
  const env = cleanEnv({ ...settingsFor(catalog), ...s3.env, ...more, PORT: '0' });
  const server = spawn(process.execPath, ['--require', PROBE, builtCli(), 'serve'], {
    env,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const stall: Measured['stall'] = async () => {
    server.send('stall');
    return (await once(server, 'message'))[0];
  };
  try {
    const [line] = await once(createInterface(server.stderr as Readable), 'line');
    const { url } = JSON.parse(line);
    await fetch(`${url}/health/liveness`);
    await stall();
    const cells = await task({ url, catalog, stall });
    const peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))?.[1]) / 1024;
    console.log(`| ${[title, ...cells, peak.toFixed(0)].join(' | ')} |`);
  } finally {
    server.kill('SIGKILL');
    await catalog.close();
  }
}

function row(title: string, task: (url: string) => Promise<Answer[]>, more?: Env): Promise<void> {
  const cells = async ({ url }: Measured) => {
    const answers = await task(url);
    const times = answers.map(({ ms }) => ms).sort((one, other) => one - other);
    return [[...new Set(answers.map(({ status }) => status))].sort().join(', '), times[times.length >> 1]?.toFixed(0)];
  };
  return measure(title, cells, more);
}

interface Answer {
  status: number | 'reset';
  ms: number;
}

async function send(url: string, { path, body, headers }: Request): Promise<Answer> {
  const init = { method: 'POST', body: body(), headers, duplex: 'half', dispatcher } as const;
  const startedAt = performance.now();
  const response = await fetch(url + path, init).catch(() => undefined);
  const text = await response?.text();
  if (flags.answers) console.error(text?.slice(0, 300));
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

async function threePasses(input: Largest, { url, catalog, stall }: Measured): Promise<unknown[]> {
  const site = { lake: join(s3.root, 'lake'), nessie: lakeNessie };
  async function pass({ path, body }: Post) {
    catalog.proxy.clear();
    const { status, ms } = await send(url, { path, body: () => body });
    if (status !== 200) throw new Error(`${input.title} was answered ${status}`);
    return { ...(await stall()), ms, writes: catalog.proxy.writes().length };
  }
  if (input.before) await pass(input.before());
  const original = input.version(0, site);
  const passes = [await pass(original), await pass(original), await pass(input.version(1, site))];
  return [
    passes.map(({ cpu }) => cpu.toFixed(0)).join(', '),
    Math.max(...passes.map(({ wall }) => wall)).toFixed(0),
    passes.map(({ ms }) => (ms / 1000).toFixed(1)).join(', '),
    passes.map(({ writes }) => writes).join(', '),
  ];
}

const lakeNessie = await NessieStandIn.start();
console.log('\n| Input | Stall, CPU ms | Stall, clock ms | Seconds | Writes | Peak MiB |');
console.log('| --- | --- | --- | --- | --- | --- |');
for (const input of LARGEST) {
  const env = { NESSIE_URL: input.usesNessie && lakeNessie.url };
  await measure(input.title, (server) => threePasses(input, server), env);
}
await Promise.all([s3.close(), nessie.close(), lakeNessie.close(), dispatcher.close()]);
