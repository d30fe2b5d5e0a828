import { describe, expect, it } from 'vitest';
import { InvalidInput } from '../../../events/errors.ts';
import { parseLocation, splitLocation } from '../../../shared/storage/location.ts';

describe('parseLocation', () => {
  it.each([
    ['s3://lake/a/b', 's3://lake/a/b'],
    ['S3A://lake/A b/', 's3://lake/A b'],
    ['s3n://lake/t/_delta_log/', 's3://lake/t'],
    ['s3://lake/x=a%2Fb?c#d', 's3://lake/x=a%2Fb?c#d'],
    ['s3://lake/my_delta_log', 's3://lake/my_delta_log'],
    ['s3://lake/', 's3://lake'],
    ['s3://lake/_delta_log', 's3://lake'],
    ['/data/a%20b/../100%/', 'file:///data/100%'],
    ['table/_delta_log', `file://${process.cwd()}/table`],
    ['file:///data/a%20b', 'file:///data/a b'],
    ['FILE:/data/100%', 'file:///data/100%'],
    ['file://localhost/data', 'file:///data'],
    ['/', 'file:///'],
  ])('turns %s into %s', (text, location) => {
    expect(parseLocation(text)).toBe(location);
  });

  it.each([
    '',
    ' ',
    'a\0b',
    'gs://b/k',
    's3://',
    's3:///k',
    's3:/b/k',
    's3://key:secret@b/k',
    'file://host/a',
    'file:a',
  ])('refuses %j', (text) => {
    expect(() => parseLocation(text)).toThrow(InvalidInput);
  });
});

describe('splitLocation', () => {
  it.each([
    ['s3://lake/a/b', { scheme: 's3', authority: 'lake', path: 'a/b' }],
    ['s3://lake', { scheme: 's3', authority: 'lake', path: '' }],
    ['file:///data/t', { scheme: 'file', authority: '', path: 'data/t' }],
    ['HDFS://node:8020/t', { scheme: 'hdfs', authority: 'node:8020', path: 't' }],
  ])('splits %s', (location, parts) => {
    expect(splitLocation(location)).toEqual(parts);
  });
});
