import { execFile } from 'node:child_process';
import { cpSync, existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { CHECKOUT } from '../support/build.ts';
import { openTestCatalog } from '../support/catalog.ts';
import { DELTA_FIXTURES, expectedOf } from '../support/delta-fixtures.ts';
import { cleanEnv, settingsFor, tempFolder, uniqueName } from '../support/lakeline.ts';
import { createBucket, stack, uploadFolder } from './stack.ts';

const execute = promisify(execFile);
const run = async (cwd: string, program: string, ...args: string[]) => (await execute(program, args, { cwd })).stdout;
const npm = (cwd: string, ...args: string[]) =>
  run(cwd, 'npm', ...args, '--no-audit', '--no-fund', '--no-update-notifier', '--prefer-offline');

/** The working tree as a repository of one commit, so that nothing is built in the checkout. */
const repository = tempFolder();

beforeAll(async () => {
  const files = await run(CHECKOUT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((name) => name !== '' && existsSync(join(CHECKOUT, name)))) {
    cpSync(join(CHECKOUT, file), join(repository, file));
  }
  await run(repository, 'git', 'init', '-q');
  await run(repository, 'git', 'add', '.');
  const settings = ['user.name=Test', 'user.email=test@example.com', 'commit.gpgsign=false'];
  await run(repository, 'git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '-qm', 'Snapshot');
});

async function expectSyncWorks(program: string): Promise<void> {
  const [catalog, bucket] = await Promise.all([openTestCatalog(), createBucket()]);
  onTestFinished(() => catalog.close());
  await uploadFolder(join(DELTA_FIXTURES, 'spark_v2_checkpoint_parquet'), bucket, 'sales.db/orders');
  const hive = uniqueName('hive');
  const env = cleanEnv({ ...settingsFor(catalog, { services: { hive } }), ...stack().s3Env });

  await execute(program, ['sync', `s3://${bucket}`], { cwd: tempFolder(), env });

  const { extension } = await catalog.person.table(`${hive}.default.sales.orders`);
  expect(extension.deltaRowCount).toBe(expectedOf('spark_v2_checkpoint_parquet').numRecords);
}

it('syncs when installed globally from npm pack', async () => {
  const prefix = tempFolder();
  symlinkSync(join(CHECKOUT, 'node_modules'), join(repository, 'node_modules'));
  const tarball = (await npm(repository, 'pack', '--silent', '--pack-destination', prefix)).trim();
  await npm(prefix, 'install', '--global', '--prefix', prefix, join(prefix, tarball));
  await expectSyncWorks(join(prefix, 'bin', 'lakeline'));
});

it('syncs when installed in a project from a git URL', async () => {
  const project = tempFolder();
  writeFileSync(join(project, 'package.json'), '{"private": true}');
  await npm(project, 'install', `git+file://${repository}`);
  await expectSyncWorks(join(project, 'node_modules', '.bin', 'lakeline'));
});
