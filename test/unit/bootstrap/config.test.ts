import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { bootstrapSchema } from '../../../shared/config/bootstrap.ts';

describe('the config of bootstrap', () => {
  it('has the defaults that the docs show', () => {
    const page = readFileSync(new URL('../../../docs/bootstrap.md', import.meta.url), 'utf8');
    const [, yaml = ''] = /```yaml\n(bootstrap:.*?)```/s.exec(page) ?? [];
    expect(parse(yaml).bootstrap).toEqual(bootstrapSchema.parse({}));
  });

  it.each([
    ['http://nessie:19120/iceberg', true],
    ['http://nessie:19120/iceberg/', true],
    ['http://iceberg/iceberg', true],
    ['https://gateway/iceberg/nessie/iceberg', true],
    ['http://nessie:19120/iceberg/main', false],
    ['http://nessie:19120/iceberg/main/', false],
    ['http://nessie:19120/iceberg/main%7Cwarehouse', false],
    ['http://user:password@nessie/iceberg', false],
    ['nessie', false],
  ])('takes the REST URI %s: %s', (restUri, isTaken) => {
    expect(bootstrapSchema.safeParse({ nessie: { restUri } }).success).toBe(isTaken);
  });

  it.each([
    { hive: { metastoreConnection: {} } },
    { hive: { schedule: 'hourly' } },
    { hive: { dbtProjects: [{ name: 'a' }, { name: 'a' }] } },
    { superset: { password: 'secret' } },
    { bot: { name: 'lineage-bot' } },
    { bot: { secret: '../other' } },
  ])('refuses %j', (values) => {
    expect(bootstrapSchema.safeParse(values).success).toBe(false);
  });
});
