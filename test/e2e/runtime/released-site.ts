import { rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { offer, type Step } from '../../campaign/steps.ts';
import { startSandbox } from '../../sandbox/index.ts';
import { CatalogClient, CatalogProxy } from '../../support/catalog.ts';
import { type Server, startServer, tempConfig, tempLedger } from '../../support/lakeline.ts';
import { S3StandIn } from '../../support/s3-stand-in.ts';
import { writeFiles } from '../dbt/artifacts.ts';

/** Where test/fixtures/ledger was made. It is always a sandbox, whose ids repeat, since the ledger holds them. */
export async function startReleasedSite() {
  const [catalog, s3, ledger] = [await startSandbox(), await S3StandIn.start(), tempLedger()];
  const proxy = await CatalogProxy.start(catalog.url);
  const env = {
    ...s3.env,
    OPENMETADATA_URL: proxy.url,
    OPENMETADATA_TOKEN: catalog.sandbox.tokens.bot,
    LAKELINE_LEDGER: ledger,
    LAKELINE_CONFIG: tempConfig({
      locations: [{ location: 's3://lake/ruled/one', table: 'hive.default.ruled.one' }],
      dbt: { prefixes: [{ location: 's3://lake/dbt', service: 'warehouse' }] },
    }),
  };
  let server: Server;
  return {
    sandbox: catalog.sandbox,
    person: new CatalogClient(catalog.url, catalog.sandbox.tokens.admin),
    proxy,
    ledger,
    env,
    async serve(): Promise<Server> {
      // No timer runs, so only events change the ledger.
      server = await startServer({ ...env, LAKELINE_FUNCTIONS: 'delta,lineage,dbt,govern' });
      return server;
    },
    store(steps: Step[]): void {
      for (const { put = {}, remove = [] } of steps) {
        for (const [key, text] of Object.entries(put))
          writeFiles(join(s3.root, 'lake', dirname(key)), { [basename(key)]: text });
        for (const key of remove) rmSync(join(s3.root, 'lake', key), { force: true });
      }
    },
    async play(steps: Step[]): Promise<void> {
      for (const step of steps) {
        this.store([step]);
        if (!(await offer(server, step))) throw new Error(`${step.path} did not take an event`);
      }
    },
    async close(): Promise<void> {
      await server?.stop();
      await Promise.all([proxy.close(), s3.close(), catalog.close()]);
    },
  };
}
