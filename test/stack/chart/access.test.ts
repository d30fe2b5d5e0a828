import { expect, test } from 'vitest';
import { configSchema } from '../../../shared/config/schema.ts';
import type { Json } from '../../support/catalog.ts';
import { render } from './helm.ts';
import { KNATIVE_SCHEMAS } from './knative-schemas.ts';
import { KUBERNETES_SCHEMAS } from './kubernetes-schemas.ts';
import { configIn, kindOf, mainEnvOf, ofKind, shortName, targetOf, workloadsIn } from './objects.ts';

const VALUES = {
  ledger: { secret: 'ledger' },
  openmetadata: { publicUrl: 'https://catalog.example' },
  kafka: { sourceTopics: ['minio'] },
  access: { tokens: [{ name: 'spark', secret: 'spark-token', may: ['lineage'] }] },
  gate: { sharedSecret: { secret: 'login' }, publicKey: { secret: 'idp' }, cookie: 'session' },
  otel: { env: { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://otel:4318', OTEL_TRACES_SAMPLER_ARG: 0.1 } },
};

async function checked(values: object): Promise<Json[]> {
  const objects = await render(VALUES, values);
  const schemas = { ...KUBERNETES_SCHEMAS, ...KNATIVE_SCHEMAS };
  for (const object of objects) expect(schemas[kindOf(object)]?.safeParse(object)).toMatchObject({ success: true });
  expect(configSchema.safeParse(configIn(objects)).error).toBeUndefined();
  return objects;
}

const serversIn = (objects: Json[]) => workloadsIn(objects).filter(({ kind }) => kind !== 'Job');

/** The volume's source for a file in a pod. */
function sourceOf({ spec: { template } }: Json, file: string): Json {
  const mount = template.spec.containers[0].volumeMounts.find(({ mountPath }: Json) =>
    file.startsWith(`${mountPath}/`),
  );
  return template.spec.volumes.find(({ name }: Json) => name === mount?.name);
}

test("in plain mode every server has the named tokens, and only the gateway the gate's keys", async () => {
  const objects = await checked({ mode: 'plain' });
  const { access, gate } = configIn(objects);
  expect(gate).toMatchObject({ cookie: 'session', keys: [{ encoding: 'utf8' }, {}] });
  for (const server of serversIn(objects)) {
    const keys = [gate.keys[0].secretFile, gate.keys[1].pemFile].flatMap((file) => sourceOf(server, file) ?? []);
    expect(keys.map(({ secret }) => secret.secretName)).toEqual(
      shortName(server) === 'gateway' ? ['login', 'idp'] : [],
    );
    expect(sourceOf(server, access.tokens[0].file).secret).toEqual({
      secretName: 'spark-token',
      items: [{ key: 'token', path: access.tokens[0].file.split('/').at(-1) }],
    });
    expect(mainEnvOf(server)).toMatchObject({
      OPENMETADATA_PUBLIC_URL: 'https://catalog.example',
      OTEL_EXPORTER_OTLP_ENDPOINT: 'http://otel:4318',
      OTEL_TRACES_SAMPLER_ARG: '0.1',
    });
  }
});

test('with OIDC no Service is anonymous, and every sender has a token for its target', async () => {
  const objects = await checked({ knative: { oidc: { enabled: true } } });
  const [{ audience }] = configIn(objects).access.oidc;
  for (const { spec } of ['Trigger', 'KafkaSource', 'PingSource'].flatMap((kind) => ofKind(objects, kind))) {
    expect((spec.subscriber ?? spec.sink).audience).toBe(audience);
  }
  const [{ spec: policy }] = ofKind(objects, 'EventPolicy');
  expect(policy.to.map((to: Json) => targetOf(objects, to).kind)).toEqual(['Broker', 'KafkaSink']);
  for (const server of serversIn(objects)) {
    const { serviceAccountName, automountServiceAccountToken } = server.spec.template.spec;
    const account = ofKind(objects, 'ServiceAccount').find(({ metadata }) => metadata.name === serviceAccountName);
    const { LAKELINE_ALLOW_ANONYMOUS, K_SINK_TOKEN_FILE } = mainEnvOf(server);
    expect(
      LAKELINE_ALLOW_ANONYMOUS ?? automountServiceAccountToken ?? account.automountServiceAccountToken,
    ).toBeUndefined();
    expect(policy.from).toContainEqual({ sub: `system:serviceaccount:lake:${serviceAccountName}` });
    expect(sourceOf(server, K_SINK_TOKEN_FILE).projected.sources[0].serviceAccountToken.audience).toBe(
      'eventing.knative.dev/broker/lake/lakeline-events',
    );
  }
});
