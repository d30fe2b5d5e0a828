// This module is imported at every start, so it must not load kafkajs.
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { messageOf, SettingsError } from '../../shared/util/errors.ts';

export const DEAD_LETTER_CHANNEL = 'dead-letters';

const SASL_MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;
const WEEK_MS = 7 * 24 * 60 * 60 * 1000;
const MAX_INT32 = 2 ** 31 - 1;

export interface KafkaSettings {
  brokers: string[];
  /** Starts the name of each topic and consumer group. */
  topicPrefix: string;
  partitions: number;
  /** The broker's default if absent. */
  replicationFactor?: number;
  /** -1 keeps records for ever. */
  retentionMs: number;
  sessionTimeoutMs: number;
  /** Further topics to read, by their full names. */
  sourceTopics: string[];
  /** The contents of PEM files. */
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?: { mechanism: (typeof SASL_MECHANISMS)[number]; username: string; password: string };
}

type Env = Record<string, string | undefined>;

/** Undefined unless `KAFKA_BROKERS` is set. An empty variable counts as unset. */
export function readKafkaSettings(env: Env): KafkaSettings | undefined {
  if (!env.KAFKA_BROKERS?.trim()) return undefined;
  const topicPrefix = checkTopicName('KAFKA_TOPIC_PREFIX', env.KAFKA_TOPIC_PREFIX?.trim() || 'lakeline');
  return {
    brokers: readBrokers(env),
    topicPrefix,
    partitions: readInteger(env, 'KAFKA_TOPIC_PARTITIONS', 1, 10_000) ?? 6,
    replicationFactor: readInteger(env, 'KAFKA_TOPIC_REPLICATION_FACTOR', 1, 32_767),
    retentionMs: readInteger(env, 'KAFKA_TOPIC_RETENTION_MS', -1, Number.MAX_SAFE_INTEGER) ?? WEEK_MS,
    sessionTimeoutMs: readInteger(env, 'KAFKA_SESSION_TIMEOUT_MS', 1000, MAX_INT32) ?? 10_000,
    sourceTopics: readSourceTopics(env, topicPrefix),
    tls: readTls(env),
    sasl: readSasl(env),
  };
}

function readList(env: Env, name: string): string[] {
  return [...new Set((env[name] ?? '').split(/[\s,]+/).filter(Boolean))];
}

function readBrokers(env: Env): string[] {
  const brokers = readList(env, 'KAFKA_BROKERS');
  const faulty = brokers.findIndex((broker) => {
    const port = Number(/^[\w.-]+:(\d+)$/.exec(broker)?.[1]);
    return !(port >= 1 && port <= 65_535);
  });
  if (brokers.length > 0 && faulty === -1) return brokers;
  // The entry is not quoted: it may be a URL that holds a password.
  throw new SettingsError(
    `KAFKA_BROKERS must list host:port pairs, such as kafka-0:9092,kafka-1:9092; entry ${Math.max(faulty, 0) + 1} is not one`,
  );
}

function readInteger(env: Env, name: string, min: number, max: number): number | undefined {
  const text = env[name]?.trim();
  if (!text) return undefined;
  const value = Number(text);
  if (/^-?\d+$/.test(text) && value >= min && value <= max) return value;
  throw new SettingsError(`${name} must be a whole number from ${min} to ${max}, not "${text}"`);
}

function checkTopicName(name: string, topic: string): string {
  if (/^[\w.-]{1,249}$/.test(topic)) return topic;
  throw new SettingsError(`${name} has "${topic}"; a topic's name is up to 249 letters, digits, ".", "_" and "-"`);
}

function readSourceTopics(env: Env, topicPrefix: string): string[] {
  const topics = readList(env, 'KAFKA_SOURCE_TOPICS').map((topic) => checkTopicName('KAFKA_SOURCE_TOPICS', topic));
  if (topics.includes(`${topicPrefix}.${DEAD_LETTER_CHANNEL}`)) {
    throw new SettingsError('KAFKA_SOURCE_TOPICS names the dead-letter topic, whose events would circle for ever');
  }
  return topics;
}

function readTls(env: Env): KafkaSettings['tls'] {
  const ca = readPem(env, 'KAFKA_TLS_CA_FILE');
  const cert = readPem(env, 'KAFKA_TLS_CERT_FILE');
  const key = readPem(env, 'KAFKA_TLS_KEY_FILE');
  const hasFiles = Boolean(ca || cert || key);
  if (!(readSwitch(env, 'KAFKA_TLS') ?? hasFiles)) {
    if (hasFiles) throw new SettingsError('KAFKA_TLS is off, but a KAFKA_TLS_*_FILE is set');
    return undefined;
  }
  if (!cert !== !key) throw new SettingsError('KAFKA_TLS_CERT_FILE and KAFKA_TLS_KEY_FILE must be set together');
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new SettingsError(
      `KAFKA_TLS_CERT_FILE and KAFKA_TLS_KEY_FILE must be a certificate and its unencrypted key: ${messageOf(error)}`,
    );
  }
  return { ca, cert, key };
}

function readSwitch(env: Env, name: string): boolean | undefined {
  const text = env[name]?.trim().toLowerCase();
  if (!text) return undefined;
  if (['true', 'on', '1'].includes(text)) return true;
  if (['false', 'off', '0'].includes(text)) return false;
  throw new SettingsError(`${name} must be true or false, not "${text}"`);
}

function readPem(env: Env, name: string): string | undefined {
  const path = env[name];
  if (!path) return undefined;
  if (path.includes('-----BEGIN')) throw new SettingsError(`${name} must be the path of a file, not its contents`);
  let contents: string;
  try {
    contents = readFileSync(path, 'utf8');
  } catch (error) {
    throw new SettingsError(`${name} cannot be read: ${messageOf(error)}`);
  }
  if (!contents.includes('-----BEGIN')) throw new SettingsError(`${name} is not a PEM file: ${path}`);
  return contents;
}

function readSasl(env: Env): KafkaSettings['sasl'] {
  const { KAFKA_SASL_MECHANISM: named, KAFKA_SASL_USERNAME: username, KAFKA_SASL_PASSWORD: password } = env;
  if (!named && !username && !password) return undefined;
  const mechanism = SASL_MECHANISMS.find((known) => known === named?.trim().toLowerCase());
  if (!mechanism) throw new SettingsError(`KAFKA_SASL_MECHANISM must be one of ${SASL_MECHANISMS.join(', ')}`);
  if (!username) throw new SettingsError('KAFKA_SASL_USERNAME must be set with KAFKA_SASL_MECHANISM');
  if (!password) throw new SettingsError('KAFKA_SASL_PASSWORD must be set with KAFKA_SASL_MECHANISM');
  return { mechanism, username, password };
}
