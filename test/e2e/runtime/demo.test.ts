import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { CHECKOUT } from '../../support/build.ts';
import { expectedOf } from '../../support/delta-fixtures.ts';

it('the demo applies real logs, keeps a description through a rename, and then writes nothing', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'test/demo/run.ts'], {
    cwd: CHECKOUT,
  });
  const { version, columns, numRecords } = expectedOf('spark_dml');
  expect(stdout).toContain('stand-in for OpenMetadata');
  expect(stdout).toContain(`version ${version}, ${columns.length} columns, ${numRecords} rows`);
  expect(stdout).toContain('column "full name": As on the passport [PII.Sensitive]');
  expect(stdout).toContain('column "customer": As on the passport [PII.Sensitive]');
  expect(stdout).toMatch(/nothing to write\n +The catalog received 0 writes\n/);
});
