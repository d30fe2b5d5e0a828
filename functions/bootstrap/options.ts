import * as z from 'zod';
import { InvalidInput } from '../../events/errors.ts';
import type { BootstrapConfig } from '../../shared/config/bootstrap.ts';
import type { Config } from '../../shared/config/schema.ts';
import type { EnvContext } from '../../shared/function.ts';
import { setting } from '../../shared/util/env.ts';

const variables = z.object({
  HIVE_STORE_SAMPLE_DATA: z.stringbool('must be true or false').optional(),
  HIVE_SAMPLE_DATA_COUNT: z.coerce
    .number('must be a number')
    .pipe(z.int32('must be a whole number below 2^31').positive('must be above 0'))
    .optional(),
  BOOTSTRAP_WAIT_SECONDS: z.coerce.number('must be a number').nonnegative('must not be negative').optional(),
});

export interface Login {
  user?: string;
  secret?: string;
}

/** The config file and the environment, taken together. */
export interface Options extends BootstrapConfig {
  services: Config['services'];
  bucket: string;
  s3Login: Login;
  supersetLogin: Login;
}

export function readOptions({ config, env }: Pick<EnvContext['clients'], 'config' | 'env'>): Options {
  const text = (name: string): string | undefined => setting(env, name);
  const parsed = variables.safeParse(
    Object.fromEntries(Object.keys(variables.shape).map((name) => [name, text(name)])),
  );
  if (!parsed.success) {
    throw new InvalidInput(parsed.error.issues.map(({ path, message }) => `${path.join()} ${message}`).join('; '));
  }
  const { HIVE_STORE_SAMPLE_DATA, HIVE_SAMPLE_DATA_COUNT, BOOTSTRAP_WAIT_SECONDS } = parsed.data;
  const { hive, nessie, bot, s3, delta, waitSeconds } = config.bootstrap;
  return {
    ...config.bootstrap,
    services: config.services,
    bucket: delta.bucket ?? config.buckets[0] ?? 'lakehouse',
    waitSeconds: BOOTSTRAP_WAIT_SECONDS ?? waitSeconds,
    hive: {
      ...hive,
      storeSampleData: HIVE_STORE_SAMPLE_DATA ?? hive.storeSampleData,
      sampleDataCount: HIVE_SAMPLE_DATA_COUNT ?? hive.sampleDataCount,
    },
    nessie: { ...nessie, enabled: nessie.enabled ?? text('NESSIE_URL') !== undefined },
    bot: { ...bot, folder: text('BOOTSTRAP_TOKEN_FOLDER') ?? bot.folder },
    s3: {
      endpoint: s3.endpoint ?? text('AWS_ENDPOINT_URL_S3') ?? text('AWS_ENDPOINT_URL'),
      region: s3.region ?? text('AWS_REGION') ?? text('AWS_DEFAULT_REGION'),
    },
    s3Login: { user: text('AWS_ACCESS_KEY_ID'), secret: text('AWS_SECRET_ACCESS_KEY') },
    // The password is not trimmed, since it may begin or end with a space.
    supersetLogin: {
      user: text('SUPERSET_USERNAME'),
      secret: env.SUPERSET_PASSWORD?.replace(/\r?\n$/, '') || undefined,
    },
  };
}

/** Masks our secrets in a message: the server's errors may quote the request. */
export function withoutSecrets({ s3Login, supersetLogin }: Options, message: string): string {
  return [s3Login.secret, supersetLogin.secret]
    .filter((secret) => secret !== undefined)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .reduce((text, secret) => text.replaceAll(secret, '***'), message);
}
