import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readKafkaSettings } from '../../../runtime/kafka/settings.ts';
import { SettingsError } from '../../../shared/util/errors.ts';

const folder = mkdtempSync(join(tmpdir(), 'lakeline-settings-'));
const pem = join(folder, 'some.pem');
const notPem = join(folder, 'truststore.jks');
const pemText = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
writeFileSync(pem, pemText);
writeFileSync(notPem, 'bytes');
afterAll(() => rmSync(folder, { recursive: true }));

const read = (env: Record<string, string>) => readKafkaSettings({ KAFKA_BROKERS: 'kafka:9092', ...env });

test('there are no settings without brokers', () => {
  expect(readKafkaSettings({ KAFKA_TOPIC_PREFIX: 'x' })).toBeUndefined();
  expect(read({ KAFKA_BROKERS: ' ' })).toBeUndefined();
});

test('brokers alone are enough, and empty variables count as unset', () => {
  expect(read({ KAFKA_TLS: '', KAFKA_SASL_MECHANISM: '', KAFKA_TOPIC_PARTITIONS: '' })).toEqual({
    brokers: ['kafka:9092'],
    topicPrefix: 'lakeline',
    partitions: 6,
    retentionMs: 604_800_000,
    sessionTimeoutMs: 10_000,
    sourceTopics: [],
  });
});

test('reads every setting', () => {
  const settings = read({
    KAFKA_BROKERS: 'a:1, b.example:2,',
    KAFKA_TOPIC_PREFIX: 'prod',
    KAFKA_TOPIC_PARTITIONS: '12',
    KAFKA_TOPIC_REPLICATION_FACTOR: '3',
    KAFKA_TOPIC_RETENTION_MS: '-1',
    KAFKA_SESSION_TIMEOUT_MS: '6000',
    KAFKA_SOURCE_TOPICS: 'minio,lineage,minio',
    KAFKA_TLS_CA_FILE: pem,
    KAFKA_SASL_MECHANISM: 'SCRAM-SHA-512',
    KAFKA_SASL_USERNAME: 'u',
    KAFKA_SASL_PASSWORD: ' p ',
  });

  expect(settings).toEqual({
    brokers: ['a:1', 'b.example:2'],
    topicPrefix: 'prod',
    partitions: 12,
    replicationFactor: 3,
    retentionMs: -1,
    sessionTimeoutMs: 6000,
    sourceTopics: ['minio', 'lineage'],
    tls: { ca: pemText },
    sasl: { mechanism: 'scram-sha-512', username: 'u', password: ' p ' },
  });
});

test("TLS without files trusts the system's authorities", () => {
  expect(read({ KAFKA_TLS: 'true' })?.tls).toEqual({});
});

test.each<[Record<string, string>, string]>([
  [{ KAFKA_BROKERS: 'a:1,kafka' }, 'entry 2'],
  [{ KAFKA_BROKERS: 'a:99999' }, 'KAFKA_BROKERS'],
  [{ KAFKA_BROKERS: ',' }, 'KAFKA_BROKERS'],
  [{ KAFKA_BROKERS: 'kafka://user:hunter2@a:1' }, 'KAFKA_BROKERS'],
  [{ KAFKA_TOPIC_PREFIX: 'a/b' }, 'KAFKA_TOPIC_PREFIX'],
  [{ KAFKA_TOPIC_PARTITIONS: '0' }, 'KAFKA_TOPIC_PARTITIONS'],
  [{ KAFKA_TOPIC_RETENTION_MS: '7d' }, 'KAFKA_TOPIC_RETENTION_MS'],
  [{ KAFKA_SESSION_TIMEOUT_MS: '30' }, 'KAFKA_SESSION_TIMEOUT_MS'],
  [{ KAFKA_SOURCE_TOPICS: 'lakeline.dead-letters' }, 'dead-letter topic'],
  [{ KAFKA_TLS: 'maybe' }, 'KAFKA_TLS must be'],
  [{ KAFKA_TLS: 'false', KAFKA_TLS_CA_FILE: pem }, 'KAFKA_TLS is off'],
  [{ KAFKA_TLS_CA_FILE: join(folder, 'missing') }, 'KAFKA_TLS_CA_FILE cannot be read'],
  [{ KAFKA_TLS_CA_FILE: notPem }, 'not a PEM file'],
  [{ KAFKA_TLS_KEY_FILE: '-----BEGIN PRIVATE KEY-----hunter2' }, 'not its contents'],
  [{ KAFKA_TLS_CERT_FILE: pem }, 'set together'],
  [{ KAFKA_TLS_CERT_FILE: pem, KAFKA_TLS_KEY_FILE: pem }, 'its unencrypted key'],
  [{ KAFKA_SASL_USERNAME: 'u', KAFKA_SASL_PASSWORD: 'hunter2' }, 'KAFKA_SASL_MECHANISM must be one of'],
  [{ KAFKA_SASL_MECHANISM: 'plain', KAFKA_SASL_PASSWORD: 'hunter2' }, 'KAFKA_SASL_USERNAME'],
  [{ KAFKA_SASL_MECHANISM: 'plain', KAFKA_SASL_USERNAME: 'u' }, 'KAFKA_SASL_PASSWORD'],
])('wrong settings %#: the error names the fault and no secret', (env, message) => {
  expect(() => read(env)).toThrow(SettingsError);
  expect(() => read(env)).toThrow(message);
  expect(() => read(env)).not.toThrow('hunter2');
});
