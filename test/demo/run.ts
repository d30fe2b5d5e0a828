// Shows Lakeline at work with nothing but Node: npm run demo
import { join } from 'node:path';
import { startSandbox } from '../sandbox/index.ts';
import { CatalogClient, type Json } from '../support/catalog.ts';
import { copyFixtureLog } from '../support/delta-fixtures.ts';
import { lakeline, startServer, tempLedger } from '../support/lakeline.ts';
import { commitNotification } from '../support/minio-notification.ts';
import { S3StandIn } from '../support/s3-stand-in.ts';

const CUSTOMERS = 'hive.default.sales.customers';

const [catalog, s3] = await Promise.all([startSandbox(), S3StandIn.start()]);
const { tokens, requests } = catalog.sandbox;
const person = new CatalogClient(catalog.url, tokens.admin);
const folderOf = (table: string) => join(s3.root, 'lake', 'sales.db', table);
const writeCount = () => requests.filter(({ method }) => method !== 'GET').length;

copyFixtureLog('spark_dml', folderOf('orders'));
copyFixtureLog('rs_nested_types', folderOf('shipments'));
copyFixtureLog('spark_column_mapping', folderOf('customers'), 1);
const server = await startServer({
  ...s3.env,
  OPENMETADATA_URL: catalog.url,
  OPENMETADATA_TOKEN: tokens.bot,
  LAKELINE_LEDGER: tempLedger(),
});

try {
  console.log('Lakeline is running, on Delta logs that Spark and delta-rs wrote.');
  console.log('The catalog is a sandbox: a stand-in for OpenMetadata. A local folder stands in for S3.');

  heading('1. lakeline sync s3://lake');
  say(await sync());
  for (const name of ['customers', 'orders', 'shipments']) {
    const { fullyQualifiedName, columns, extension } = await person.table(`hive.default.sales.${name}`);
    const facts = `version ${extension.deltaVersion}, ${columns.length} columns, ${extension.deltaRowCount} rows`;
    say(`${fullyQualifiedName.padEnd(30)}${facts}`);
  }

  heading('2. A person describes and tags a column of sales.customers');
  await person.patch(`/tables/${(await person.table(CUSTOMERS)).id}`, [
    { op: 'add', path: '/columns/1/description', value: 'As on the passport' },
    { op: 'add', path: '/columns/1/tags/-', value: personsTag('PII.Sensitive') },
  ]);
  say(await describedColumn());

  heading('3. Spark renames that column, and MinIO’s notification arrives');
  copyFixtureLog('spark_column_mapping', folderOf('customers'), 2);
  const { status } = await server.post('/s3', commitNotification('s3://lake/sales.db/customers', 2));
  say(
    `POST /s3 answered ${status}. The catalog is at version ${(await person.table(CUSTOMERS)).extension.deltaVersion}`,
  );
  say(await describedColumn());

  heading('4. lakeline sync s3://lake, again');
  const before = writeCount();
  say(await sync());
  say(`The catalog received ${writeCount() - before} writes`);
} finally {
  await server.stop();
  await Promise.all([catalog.close(), s3.close()]);
}

/** Gives the command's last line. */
async function sync(): Promise<string> {
  const { code, stdout, stderr } = await lakeline(['sync', 's3://lake'], { LAKELINE_URL: server.url });
  if (code !== 0) throw new Error(stderr);
  return stdout.trimEnd().replace(/.*\n/s, '');
}

async function describedColumn(): Promise<string> {
  const { name, description, tags } = (await person.table(CUSTOMERS)).columns[1];
  return `column "${name}": ${description} [${tags.map(({ tagFQN }: Json) => tagFQN)}]`;
}

function personsTag(tagFQN: string): object {
  return { tagFQN, source: 'Classification', labelType: 'Manual', state: 'Confirmed' };
}

function heading(text: string): void {
  console.log(`\n${text}`);
}

function say(text: string): void {
  console.log(`   ${text}`);
}
