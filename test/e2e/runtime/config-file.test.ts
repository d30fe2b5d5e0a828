import { join } from 'node:path';
import { expect, it } from 'vitest';
import { sharedLake } from '../../support/lake.ts';
import { tempConfig, tempFolder } from '../../support/lakeline.ts';

const lake = await sharedLake();
const { table } = lake.create({}, lake.at('raw/orders'));
const RULED = `${lake.services.hive}.default.sprzedaż.orders`;
const PLAIN = `# Names\nlocations:\n  - location: ${table.location}\n    table: ${RULED}\n`;

const planWith = (LAKELINE_CONFIG: string) => lake.run(['sync', lake.root, '--dry-run'], { LAKELINE_CONFIG });

it.each([
  ['a byte order mark and CRLF', `\ufeff${PLAIN.replaceAll('\n', '\r\n')}`],
  ['UTF-16, as PowerShell saves it', Buffer.from(`\ufeff${PLAIN}`, 'utf16le')],
  ['capitals in keys, and an empty section', `---\nServices:\n${PLAIN.replace('locations', 'Locations')}`],
  ['JSON', JSON.stringify({ locations: [{ location: table.location, table: RULED }] })],
])('reads a file with %s', async (_, content) => {
  expect((await planWith(tempConfig(content))).stdout).toContain(`create table ${RULED}\n`);
});

it('takes a file of comments alone for the defaults', async () => {
  const { stdout } = await planWith(tempConfig('# nothing yet\n'));
  expect(stdout).toContain(`create table deltalake-s3.default.${lake.bucket}.raw/orders\n`);
});

it.each([
  ['a misspelt key', '\nlocatoins: []\n', /line 2.*locatoins.*"locations"/],
  ['a tab for indentation', 'services:\n\thive: metastore\n', /line 2/],
  ['a key given twice', 'buckets: [a]\nbuckets: [b]\n', /line 2/],
  ['a name of three parts', PLAIN.replace('.default', ''), /line 4.*service\.database\.schema\.table/],
  ['a placeholder that nothing fills', PLAIN.replace('.orders', '.{name}'), /line 3.*placeholder/],
  ['two properties under one name', 'properties:\n  deltaVersion: deltaRowCount\n', /line 1.*same name/],
])('exits with 2 and says where, for %s', async (_, content, message) => {
  expect(await planWith(tempConfig(content))).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

it('exits with 2 when the file is missing', async () => {
  const file = join(tempFolder(), 'missing.yaml');
  expect(await planWith(file)).toMatchObject({ code: 2, stderr: expect.stringContaining(file) });
});
