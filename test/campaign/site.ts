import { CreateBucketCommand, DeleteObjectsCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { Minio } from '../stack/servers.ts';
import { type Env, tempConfig, uniqueName } from '../support/lakeline.ts';
import type { Catalog } from './catalog.ts';
import { Person } from './person.ts';
import type { Step } from './steps.ts';

/** One run's share of MinIO and the catalog: a bucket, and services whose names start with the bucket's. */
export class Site {
  readonly name = uniqueName('site');
  readonly person: Person;
  readonly env: Env;
  private readonly s3: S3Client;

  constructor({ endpoint, accessKey, secretKey }: Minio, catalog: Catalog) {
    const { name } = this;
    const [region, credentials] = ['us-east-1', { accessKeyId: accessKey, secretAccessKey: secretKey }];
    this.s3 = new S3Client({ endpoint, region, credentials, forcePathStyle: true });
    this.person = new Person(catalog.person, name);
    this.env = {
      OPENMETADATA_URL: catalog.url,
      OPENMETADATA_TOKEN: catalog.botToken,
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: region,
      AWS_ACCESS_KEY_ID: accessKey,
      AWS_SECRET_ACCESS_KEY: secretKey,
      LAKELINE_CONFIG: tempConfig({
        services: Object.fromEntries(['hive', 'delta', 'storage', 'pipelines'].map((one) => [one, `${name}_${one}`])),
        brake: { deletions: 1_000_000, moves: 1_000_000 },
        dbt: { prefixes: [{ location: `s3://${name}/dbt`, service: `${name}_dbt` }] },
      }),
    };
  }

  async open(): Promise<void> {
    await this.s3.send(new CreateBucketCommand({ Bucket: this.name }));
    await this.person.createOwnTable();
  }

  /** Does all that a step does, short of sending its event. */
  async prepare({ put = {}, remove, edit }: Step): Promise<void> {
    const Bucket = this.name;
    for (const [Key, Body] of Object.entries(put)) await this.s3.send(new PutObjectCommand({ Bucket, Key, Body }));
    if (remove)
      await this.s3.send(new DeleteObjectsCommand({ Bucket, Delete: { Objects: remove.map((Key) => ({ Key })) } }));
    if (edit) this.person.intend(edit);
  }

  close(): void {
    this.s3.destroy();
  }
}
