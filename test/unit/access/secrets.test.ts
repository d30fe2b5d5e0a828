import { expect, it, onTestFinished } from 'vitest';
import { parseWith } from '../../../events/json.ts';
import { lineageEvent } from '../../../events/openlineage.ts';
import { withoutSecrets } from '../../../events/secrets.ts';
import { openMarquez } from '../../../shared/sources/marquez/client.ts';
import { canonicalJson } from '../../../shared/util/collections.ts';
import { cloudEvent, gateway, listening, STRUCTURED } from '../../support/gateway.ts';
import { hiveTable, Run, symlink, withFacets } from '../../support/openlineage.ts';

const URLS = [
  'jdbc:postgresql://db:5432/shop?user=etl&password=hunter2',
  'postgres://etl:hunter2@db:5432',
  'postgres://etl:a/b@hunter2@db:5432',
  'jdbc:sqlserver://db:1433;user=etl;password={a;hunter2}',
  'jdbc:oracle:thin:etl/hunter2@db:1521:shop',
  'jdbc:db2://db:50000/shop:password=hunter2;',
  'jdbc:teradata://db/USER=etl,PASSWORD=hunter2',
  'jdbc:h2:mem:shop;PWD=hunter2',
  'jdbc:trino://db:443/hive?accessToken=hunter2',
  'https://account.blob.core.windows.net/c?sv=1&sig=hunter2',
];
const TEXTS = [
  ...URLS,
  "CREATE TABLE t USING jdbc OPTIONS (user 'etl', password 'it''s hunter2')",
  "CREATE TABLE t USING jdbc OPTIONS ('password' = 'a hunter2')",
  "CREATE USER etl IDENTIFIED BY 'hunter2'",
  "COPY t FROM 's3://b/k' CREDENTIALS 'aws_access_key_id=a;aws_secret_access_key=hunter2'",
  'SET fs.s3a.secret.key=hunter2',
  'spark.read.option("password", "hunter2")',
  'Map(user -> etl, password -> hunter2)',
  '{"fs.azure.account.key.a.dfs.core.windows.net": "hunter2"}',
  '{"name": "DB_PASSWORD", "value": "hunter2"}',
];

it.each(TEXTS)('hides the secret in %s, also inside JSON', (text) => {
  const hidden = withoutSecrets(text);
  expect(hidden + withoutSecrets(JSON.stringify({ text }))).not.toContain('hunter2');
  expect(withoutSecrets(hidden)).toBe(hidden);
});

it.each([
  'SELECT "password", "token", "email" FROM "users" WHERE kind IN (\'token\', \'secret\', \'coin\')',
  'SELECT 1 FROM a JOIN b ON a.token=b.token AND "a"."password" = "b"."password"',
  'Unexpected token "}". Write to ops@example.com, or see https://wiki:8443/users/@ops',
  'abfss://container@account.dfs.core.windows.net/secret/token=1',
])('leaves %s alone', (text) => expect(withoutSecrets(text)).toBe(text));

function eventsWithSecrets() {
  const text = TEXTS.join('\n');
  const inputs = URLS.flatMap((url) => [
    withFacets({ namespace: url, name: 'shop.orders' }, { dataSource: { uri: url }, catalog: { metadataUri: url } }),
    withFacets({ namespace: 'jdbc', name: url }, symlink(url, 'shop.items')),
  ]);
  const output = withFacets(hiveTable('sales.orders'), {
    documentation: { description: `Copied with ${text}` },
    tags: { tags: [{ key: 'password', value: 'hunter2' }] },
    dataQualityAssertions: { assertions: [{ assertion: 'reachable', success: false, actual: text }] },
  });
  const runFacets = {
    errorMessage: { message: text, stackTrace: text },
    spark_properties: { properties: { 'spark.hadoop.fs.s3a.secret.key': 'hunter2' } },
    environmentVariables: { environmentVariables: [{ name: 'API_TOKEN', value: 'hunter2' }] },
  };
  const told = { inputs: [...inputs, hiveTable('sales.raw')], outputs: [output], sql: text, runFacets };
  return [new Run('load').event('COMPLETE', 1, told), new Run('b', { namespace: URLS[0] }).event('FAIL', 1, told)];
}

it('no secret reaches the catalog, the ledger, the log or an answer, whether its event is applied or not', async () => {
  const marquez = openMarquez({ url: await listening((_, response) => response.writeHead(422).end(URLS[0])) });
  onTestFinished(() => marquez.close());
  const site = await gateway({}, { marquez });
  const [good, failed] = eventsWithSecrets();
  const invalid = { ...failed, eventTime: 'never' };
  const replies = [
    await site.post('/api/v1/lineage', [good, failed, invalid, { ...invalid, padding: 'x'.repeat(20_000) }]),
    await site.post('/api/v1/lineage', JSON.stringify(good).slice(0, -1)),
    await site.post('/', cloudEvent('unknown', TEXTS, { source: URLS[1] }), STRUCTURED),
    await site.post('/functions/resolve', good.inputs[0]),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 400, 400, 200]);
  expect(replies[0]?.json.summary.successful).toBe(2);
  const answers = replies.map(({ text }) => text);
  const places = {
    catalog: site.writes.map((call) => JSON.stringify(call)),
    ledger: site.stored,
    log: site.logged,
    answers,
  };
  for (const [place, lines] of Object.entries(places)) {
    expect(lines.length, place).toBeGreaterThan(0);
    expect([place, lines.flatMap((line) => line.match(/.{0,80}hunter2/) ?? []).slice(0, 3)]).toEqual([place, []]);
  }
  expect(places.catalog.join()).toContain('Copied with');
  expect((await site.letters()).filter(({ functionName }) => functionName === 'marquez')).not.toEqual([]);
});

it('hides them just the same once the schemas are compiled', () => {
  const [event] = eventsWithSecrets();
  const results = new Set(Array.from({ length: 30 }, () => canonicalJson(parseWith(lineageEvent, event, 'It'))));
  expect([...results]).toEqual([expect.not.stringContaining('hunter2')]);
});
