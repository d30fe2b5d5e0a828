import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// No test may reach for cloud credentials or print the SDK's notices.
const env = { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' };

const inProcess = { globalSetup: ['test/support/temp.ts'], env, testTimeout: 60_000 };

// These play many histories, crashes or damaged files each, and would take most of `npm run test:unit`.
const simulations = [
  'delta/{histories,mangled}',
  'engine/{crashes,lineage-crashes}',
  'lineage/any-order',
  'mangled/sources',
  'messy/{backups,broken-off-moves,mistakes,restless-tables,restores}',
  'propagate/histories',
].map((name) => `test/unit/${name}.test.ts`);

export default defineConfig({
  test: {
    // The default leaves a core free, but these tests mostly wait for the processes that they start.
    maxWorkers: availableParallelism(),
    projects: [
      {
        test: {
          ...inProcess,
          name: 'unit',
          include: ['test/unit/**/*.test.ts'],
          exclude: simulations,
          // A worker loads the packages once, and only our own modules anew for each file.
          isolate: false,
          setupFiles: ['test/support/fresh-modules.ts'],
        },
      },
      { test: { ...inProcess, name: 'simulation', include: simulations, testTimeout: 300_000 } },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          globalSetup: ['test/support/temp.ts', 'test/support/build.ts'],
          env,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      {
        test: {
          name: 'stack',
          include: ['test/stack/**/*.test.ts'],
          globalSetup: ['test/support/temp.ts', 'test/support/build.ts', 'test/stack/setup.ts'],
          env,
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
