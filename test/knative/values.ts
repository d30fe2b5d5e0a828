import { secretOf } from '../stack/chart/objects.ts';
import type { Kafka, Minio, Postgres } from '../stack/servers.ts';
import type { Json } from '../support/catalog.ts';

export interface Servers {
  kafka: Kafka;
  minio: Minio;
  postgres: Postgres;
  catalog: { url: string; botToken: string };
}

/** The chart's values and the Secrets that lead to these servers. */
export function valuesFor({ kafka, minio, postgres, catalog }: Servers): { values: object; secrets: Json[] } {
  return {
    values: {
      ledger: { secret: 'ledger' },
      // Bootstrap would write the token through the Kubernetes API, and there is none.
      bootstrap: { enabled: false },
      openmetadata: { url: catalog.url, existingTokenSecret: 'catalog' },
      kafka: { brokers: [kafka.brokers] },
      s3: { endpoint: minio.endpoint, credentials: { secret: 's3' } },
    },
    secrets: [
      secretOf('ledger', { url: postgres.url }),
      secretOf('catalog', { OPENMETADATA_TOKEN: catalog.botToken }),
      secretOf('s3', { AWS_ACCESS_KEY_ID: minio.accessKey, AWS_SECRET_ACCESS_KEY: minio.secretKey }),
    ],
  };
}
