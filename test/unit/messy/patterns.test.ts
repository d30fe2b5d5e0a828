import { expect, it } from 'vitest';
import { coversParts, folderPattern, matchParts } from '../../../shared/resolver/patterns.ts';

it.each([
  ['s3://lake/*/orders', 's3://lake/dev/orders', true],
  ['s3://lake/*/orders', 's3://lake/dev/eu/orders', false],
  ['s3://lake/**/orders', 's3://lake/dev/eu/orders', true],
  ['s3://lake/**/orders', 's3://lake/orders', true],
  ['s3://lake/**/orders', 's3://lake/old-orders', false],
  ['s3a://lake/dev/', 's3://lake/dev/sales.db/orders', true],
  ['s3://lake/dev', 's3://lake/devices/orders', false],
  ['s3://lake/dev/**', 's3://lake/dev', true],
  ['**/backup', 's3://lake/a/b/backup/orders', true],
  ['s3://*-dev', 's3://lake-dev/orders', true],
  ['s3://lake/a.b+(c)', 's3://lake/a.b+(c)/orders', true],
  ['s3://lake/a.b', 's3://lake/axb', false],
])('%s covers %s: %s', (pattern, location, covers) => {
  expect(coversParts(folderPattern(pattern), location.split('/'))).toBe(covers);
});

it('fills placeholders behind a **', () => {
  const values = matchParts(folderPattern('s3://lake/**/{db}.db/{table}'), 's3://lake/a/b/sales.db/orders'.split('/'));
  expect([...(values?.values() ?? [])]).toEqual(['sales', 'orders']);
});
