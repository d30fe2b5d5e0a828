import { describe, expect, test } from 'vitest';
import { ILUM_VALUES, render } from './helm.ts';
import { configIn, containersOf, mainEnvOf, workloadsIn } from './objects.ts';

const NATIVE_DELTA = { bootstrap: { delta: { nativeIngestion: true } } };

const REFUSALS: [string, object, string][] = [
  ['no ledger', { ledger: { secret: '' } }, 'Set ledger.secret'],
  ['a ledger given as a URL', { ledger: { url: 'postgres://db/ledger' } }, "'url' not allowed"],
  ['native Delta ingestion beside the function', NATIVE_DELTA, 'functions.delta.enabled=false'],
  [
    'native Iceberg ingestion beside the function',
    { bootstrap: { nessie: { nativeIngestion: true } } },
    'functions.nessie.enabled=false',
  ],
  ['a REST URI with a ref', { bootstrap: { nessie: { restUri: 'http://nessie/iceberg/main' } } }, 'with no ref'],
  ['no reconcile', { functions: { reconcile: { enabled: false } } }, 'cannot be switched off'],
  ['no source of tokens', { bootstrap: { enabled: false } }, 'Set openmetadata.existingTokenSecret'],
  ["no admin's login", { openmetadata: { admin: { secret: '' } } }, 'Set openmetadata.admin.secret'],
  ['SASL with no Secret', { kafka: { auth: { sasl: true } } }, 'need kafka.auth.secret'],
  ['a CA with no TLS', { kafka: { auth: { secret: 'kafka', ownCa: true } } }, 'need kafka.auth.tls'],
  ['its own topic as a source', { kafka: { sourceTopics: ['lake.lakeline.events'] } }, 'circle for ever'],
  ['a sweep of a bucket that is not listed', { sweep: { roots: ['s3://other/key'] } }, 'not among s3.buckets'],
  ['a gateway that scales to zero', { gateway: { replicas: 0 } }, '/gateway/replicas'],
  ['an interval that cron cannot keep', { sweep: { everyHours: 5 } }, '/sweep/everyHours'],
  ['a password in a URL', { openmetadata: { url: 'http://admin:admin@catalog' } }, '/openmetadata/url'],
  ['a mistyped key', { marquez: { uri: 'http://marquez' } }, "'uri' not allowed"],
  ['a mistyped function', { functions: { detla: { enabled: false } } }, '/functions/detla'],
  ['a config key that the chart writes', { config: { buckets: ['other'] } }, '/config/buckets'],
];

describe.each(['knative', 'plain'])('in %s mode the chart', (mode) => {
  test.each(REFUSALS)('refuses %s', async (_, values, message) => {
    await expect(render(ILUM_VALUES, { mode }, values)).rejects.toThrow(message);
  });

  test('takes native Delta ingestion once the function is off, and then runs no sweep', async () => {
    const objects = await render(ILUM_VALUES, { mode }, NATIVE_DELTA, { functions: { delta: { enabled: false } } });
    const workloads = workloadsIn(objects);
    expect(configIn(objects).bootstrap.delta).toEqual({ nativeIngestion: true });
    expect(workloads.flatMap((one) => mainEnvOf(one).LAKELINE_FUNCTIONS?.split(','))).not.toContain('delta');
    expect(workloads.flatMap(containersOf).flatMap(({ args }) => args)).not.toContain('sweep');
  });
});
