import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { copyFixtureLog, DELTA_FIXTURES, expectedOf, FIXTURE_NAMES } from '../../support/delta-fixtures.ts';
import { commitName, DeltaLog } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';
import { lakeline, tempFolder } from '../../support/lakeline.ts';

const lake = await sharedLake();

describe('lakeline inspect', () => {
  it.concurrent.each(FIXTURE_NAMES)('%s gives what its writer reports, with no settings', async (name) => {
    const result = await lakeline(['inspect', join(DELTA_FIXTURES, name), '--json']);
    expect(result).toMatchObject({ code: 0, stderr: '' });
    expect(result.json()).toMatchObject(expectedOf(name));
  });

  it('reads a checkpoint with sidecars from s3://', async () => {
    const table = lake.place();
    copyFixtureLog('spark_v2_checkpoint_json', table.folder);
    const result = await lakeline(['inspect', `${table.location}/`, '--json'], lake.s3.env);
    expect(result.json()).toMatchObject(expectedOf('spark_v2_checkpoint_json'));
  });

  it('prints the facts as text, for a relative path', async () => {
    const { stdout } = await lakeline(['inspect', 'spark_deletion_vectors'], {}, { cwd: DELTA_FIXTURES });
    expect(stdout).toMatch(/^Files +2$/m);
    expect(stdout).toMatch(/^Rows +177$/m);
    expect(stdout).toMatch(/^Features .*deletionVectors/m);
  });

  it('names the reader feature that it does not know', async () => {
    const features = ['timeMachine'];
    const protocol = { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures: features };
    const log = new DeltaLog(tempFolder()).commit('UPGRADE PROTOCOL', [{ protocol }]);
    expect(await lakeline(['inspect', log.folder, '--json'])).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('timeMachine'),
    });
  });

  it('names the commit that is damaged', async () => {
    const log = new DeltaLog(tempFolder()).append().append();
    writeFileSync(log.logFile(commitName(1)), '{"add": {"path": \n');
    expect(await lakeline(['inspect', log.folder])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(commitName(1)),
    });
  });

  it('fails on a folder with no log', async () => {
    expect(await lakeline(['inspect', tempFolder()])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no Delta log/),
    });
  });

  it('keeps control characters in a description from the terminal', async () => {
    const log = new DeltaLog(tempFolder(), { description: 'red \u001b[31m alert' });
    const { stdout } = await lakeline(['inspect', log.folder]);
    expect(stdout).toContain('alert');
    expect(stdout).not.toContain('\u001b');
  });
});
