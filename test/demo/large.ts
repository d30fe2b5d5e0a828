// Sizes and times the console's pages on a large ledger: npx tsx test/demo/large.ts [TABLES] [FOLDER FOR SCREENSHOTS]
// The real engine fills the ledger, in memory for speed. `lakeline serve` then reads a copy of it in SQLite.
import { join } from 'node:path';
import type { Call } from '../../shared/catalog/transport.ts';
import { openLedger } from '../../shared/ledger/open.ts';
import { startSandbox } from '../sandbox/index.ts';
import { openBrowser } from '../support/browser.ts';
import { DeltaLog, field } from '../support/delta-log.ts';
import { inProcess } from '../support/in-process.ts';
import { startServer, tempFolder, tempLedger } from '../support/lakeline.ts';
import { hiveTable, Run } from '../support/openlineage.ts';

const [tables, shots] = [Number(process.argv[2] ?? 10_000), process.argv[3]];
const HUB = 'hive.default.team0.table0';
const PAGES = {
  overview: '',
  changes: '/changes',
  'changes, searched to the oldest': `/changes?q=create+${HUB}`,
  problems: '/problems',
  'problems, searched': '/problems?q=table7',
  held: '/held',
  tables: '/lineage',
  'tables, searched to the end': '/lineage?q=table7+team7',
  graph: `/lineage?fqn=${HUB}`,
  resolve: '/resolve?namespace=hive://metastore:9083&name=team0.table0',
};

const catalog = await startSandbox();
const { tokens } = catalog.sandbox;
const send = async ({ method, path, body, headers }: Call) => {
  const all = { 'content-type': 'application/json', authorization: `Bearer ${tokens.bot}`, ...headers };
  return catalog.sandbox.handle({ method, path: `/api/v1${path}`, body: JSON.stringify(body), headers: all });
};
const { ledger, worker } = inProcess({ brake: { deletions: 0 } });
const { run } = worker({ transport: (unused) => ({ ...unused, send }) });

// Each table has a problem, a tenth of them are fed by one hub, and a fiftieth are dropped.
const root = tempFolder();
const fields = ['id', 'customer', 'amount', 'placed_at', 'region'].map((name) => field(name));
const nameOf = (index: number) => `team${index % 100}.table${index}`;
for (let index = 0; index < tables; index++) {
  const log = new DeltaLog(join(root, nameOf(index).replace('.', '.db/')), { fields });
  await run('delta', { location: `file://${log.folder}` }, true);
  await run('govern', { tables: [{ table: `hive.default.${nameOf(index)}`, tags: ['Finance.Audited'] }] });
  if (index % 10 === 1) {
    const told = { inputs: [hiveTable(nameOf(0), [])], outputs: [hiveTable(nameOf(index), [])], sql: 'select 1' };
    await run('lineage', new Run(`job${index}`).event('COMPLETE', 0, told));
  } else if (index % 50 === 2) {
    log.drop();
    await run('delta', { location: `file://${log.folder}` }, true);
  }
  if (index % 1000 === 999) console.error(`${index + 1} tables`);
}

const file = tempLedger();
const copy = await openLedger(file);
for (const shelf of ['bindings', 'written', 'problems', 'holds', 'changes', 'freshness'] as const) {
  const rows = await ledger.store.page(shelf, '', Number.MAX_SAFE_INTEGER);
  await copy.commit(rows.map((row) => ({ shelf, ...row })));
  console.log(`${shelf}: ${rows.length} rows, ${rows.reduce((sum, { json }) => sum + json.length, 0)} characters`);
}
await copy.close();

const settings = { OPENMETADATA_URL: catalog.url, OPENMETADATA_TOKEN: tokens.bot, LAKELINE_LEDGER: file };
const server = await startServer({ ...settings, LAKELINE_FUNCTIONS: 'none' });
for (const [name, path] of Object.entries(PAGES)) {
  const times: number[] = [];
  let reply = { status: 0, text: '' };
  while (times.length < 5) {
    const start = performance.now();
    reply = await server.get(`/console${path}`);
    times.push(Math.round(performance.now() - start));
  }
  const median = times.sort((one, other) => one - other)[2];
  console.log(`${name}: ${reply.status}, ${Math.round(Buffer.byteLength(reply.text) / 1000)} kB, ${median} ms`);
}
if (shots) {
  const browser = await openBrowser();
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
  for (const [name, path] of Object.entries(PAGES)) {
    await page.goto(`${server.url}/console${path}`);
    await page.screenshot({ path: join(shots, `${name.replace(/\W+/g, '-')}.png`) });
  }
  await browser.close();
}
await server.stop();
await catalog.close();
