import { expect, it } from 'vitest';
import { configSchema } from '../../../shared/config/schema.ts';
import { steadyJob } from '../../../shared/sources/openlineage/names.ts';

const steady = (name: string) => steadyJob(configSchema.parse({}), { namespace: 'jobs', name }).name;

it.each([
  ['20250120_144907_00012_k3x9p', 'query'],
  ['0194a1b2-7c3d-7e4f-8a5b-6c7d8e9f0a1b', 'query'],
  ['export-0194a1b2-7c3d-7e4f-8a5b-6c7d8e9f0a1b.write', 'export.write'],
  ['load_2025-01-20', 'load'],
  ['load_2025_01_20.insert', 'load.insert'],
  ['load20250120', 'load'],
  ['load_20250120T144907Z', 'load'],
  ['scheduled__2025-01-20T00:00:00+00:00', 'scheduled'],
  ['application_1737384547000_0042', 'application'],
  ['job1737384547', 'job'],
  ['spark-etl-7f3a9c2e41b8d605', 'spark-etl'],
])('leaves what changes with every run out of %s', (name, expected) => {
  expect(steady(name)).toBe(expected);
});

it.each([
  'orders_v2',
  'report_2024',
  'top_100',
  'sha256_check',
  's3_to_ec2',
  'defaced_feedback',
  'shop.load_1',
  'load_00050',
])('leaves %s as it is', (name) => expect(steady(name)).toBe(name));
