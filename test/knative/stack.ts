import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { Backlog } from '../campaign/backlog.ts';
import { startSandbox } from '../sandbox/index.ts';
import { buildKnative, startKafka, startMinio, startPostgres } from '../stack/servers.ts';
import { CatalogClient, CatalogProxy, type Json } from '../support/catalog.ts';
import { eventually } from '../support/lakeline.ts';
import { type InstallOptions, installChart, type Release } from './release.ts';
import { type Servers, valuesFor } from './values.ts';

const BUCKET = 'lake';

export interface StackOptions extends Pick<InstallOptions, 'source' | 'triggers' | 'pings' | 'envOf'> {
  /** Further chart values, each a file's path or the values themselves. */
  values?: (string | object)[];
  /** Further Secrets, which those values name. */
  secrets?: Json[];
}

export interface KnativeStack extends Release, Servers {
  /** The Services reach it through `proxy`, which can take it down. */
  catalog: Servers['catalog'] & { person: CatalogClient; proxy: CatalogProxy };
  s3: S3Client;
  bucket: string;
  /** The folder of logs. It outlasts `stop`. */
  logs: string;
  /** Resolves once no consumer group lags, and no event waits in the ledger. */
  untilIdle(limitMs?: number): Promise<void>;
}

/** Starts Kafka, MinIO, PostgreSQL and the sandbox catalog, and installs the chart on them. */
export async function startKnativeStack(options: StackOptions): Promise<KnativeStack> {
  const closers: (() => unknown)[] = [];
  async function stop(): Promise<void> {
    for (const close of closers.splice(0).reverse()) await close();
  }
  async function started<Server extends { stop(): unknown }>(starting: Promise<Server>): Promise<Server> {
    const server = await starting;
    closers.push(() => server.stop());
    return server;
  }

  try {
    await buildKnative(options.source);
    const starting = [started(startKafka()), started(startMinio()), started(startPostgres())] as const;
    await Promise.allSettled(starting);
    const [kafka, minio, postgres] = await Promise.all(starting);

    const { url, sandbox, close } = await startSandbox();
    const proxy = await CatalogProxy.start(url);
    const catalog = { url, proxy, botToken: sandbox.tokens.bot, person: new CatalogClient(url, sandbox.tokens.admin) };
    const credentials = { accessKeyId: minio.accessKey, secretAccessKey: minio.secretKey };
    const s3 = new S3Client({ endpoint: minio.endpoint, region: 'us-east-1', credentials, forcePathStyle: true });
    closers.push(
      close,
      () => proxy.close(),
      () => s3.destroy(),
    );
    await s3.send(new CreateBucketCommand({ Bucket: BUCKET }));

    const logs = mkdtempSync(join(tmpdir(), 'lakeline-knative-logs-'));
    const own = valuesFor({ kafka, minio, postgres, catalog: { ...catalog, url: proxy.url } });
    const values = [own.values, { s3: { buckets: [BUCKET] } }, ...(options.values ?? [])];
    const secrets = [...(options.secrets ?? []), ...own.secrets];
    const release = await started(installChart({ ...options, values, secrets, logs }));

    const backlog = new Backlog(postgres.url, kafka.brokers, release.subscriptions);
    closers.push(() => backlog.close());
    const untilIdle = (limitMs?: number) =>
      eventually(async () => {
        const size = await backlog.size();
        if (size !== 0) throw typeof size === 'number' ? new Error(`${size} events wait. See ${logs}`) : size;
      }, limitMs);
    return { ...release, kafka, minio, postgres, catalog, s3, bucket: BUCKET, logs, untilIdle, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
