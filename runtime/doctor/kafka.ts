import { once } from 'node:events';
import { connect } from 'node:net';
import type { Admin } from 'kafkajs';
import { FUNCTIONS } from '../../functions/index.ts';
import { isPostgresUrl } from '../../shared/ledger/open.ts';
import { unique } from '../../shared/util/collections.ts';
import { setting, urlSetting } from '../../shared/util/env.ts';
import { messageOf } from '../../shared/util/errors.ts';
import { describeFailure } from '../kafka/failures.ts';
import { DEAD_LETTER_CHANNEL, type KafkaSettings, readKafkaSettings } from '../kafka/settings.ts';
import { openLog } from '../settings/log.ts';
import { attempt, closeWhen, type Finding, findingsOf, listed, type Patient, type Remedy } from './finding.ts';
import { SHARE_THE_LEDGER } from './ledger.ts';

/** kafkajs's `ConfigResourceTypes.TOPIC`, inlined because importing it would load the library. */
const TOPIC_RESOURCE = 2;

export async function checkKafka(patient: Patient): Promise<Finding[]> {
  const { env } = patient;
  const { ok, skipped } = findingsOf('kafka');
  if (setting(env, 'K_SINK')) return checkSink(patient);
  if (!setting(env, 'KAFKA_BROKERS')) return [skipped('KAFKA_BROKERS is not set: events are applied as they arrive')];
  const { Client } = await import('../kafka/client.ts');
  return attempt('kafka', patient, remedyFor, async (ended) => {
    const settings = readKafkaSettings(env) as KafkaSettings;
    const client = new Client(settings, openLog({}, 'silent'));
    closeWhen(ended, () => client.destroy());
    const admin = client.kafka.admin({ retry: { retries: 1, initialRetryTime: 50 } });
    try {
      await admin.connect();
      const { brokers } = await admin.describeCluster();
      // This asks every broker, at the address that it advertises.
      const { groups } = await admin.listGroups();
      const inbox = groups.map(({ groupId }) => groupId).filter((id) => id === `${settings.topicPrefix}.inbox`);
      const sharesLedger = isPostgresUrl(setting(env, 'LAKELINE_LEDGER') ?? '');
      return [
        ok(`Every broker answers: ${listed(brokers.map(({ host, port }) => `${host}:${port}`))}`),
        ...(await checkTopics(admin, settings, brokers.length)),
        ...(sharesLedger || inbox.length === 0 ? [] : await checkWorkers(admin, inbox)),
      ];
    } catch (error) {
      throw new Error(`Kafka at ${settings.brokers.join(', ')}: ${describeFailure(error)}`);
    }
  });
}

function remedyFor(error: unknown): Remedy {
  const reason = messageOf(error);
  if (/SASL|authenticat/i.test(reason))
    return { fix: 'Correct KAFKA_SASL_MECHANISM, KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD' };
  if (/authoriz/i.test(reason)) return { fix: "Let Lakeline's user describe, read and write its topics and groups" };
  if (/certificate/i.test(reason)) return { fix: "Set KAFKA_TLS_CA_FILE to the brokers' certificate authority" };
  return {
    fix: /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|timeout/i.test(reason)
      ? "Start Kafka, or correct KAFKA_BROKERS. If the address that failed is not yours, correct the broker's advertised.listeners"
      : 'See that KAFKA_BROKERS names a listener of Kafka, and that KAFKA_TLS and KAFKA_SASL_MECHANISM fit it',
  };
}

async function checkTopics(admin: Admin, settings: KafkaSettings, brokerCount: number): Promise<Finding[]> {
  const { ok, warning, failed } = findingsOf('topics');
  const { topicPrefix, sourceTopics, replicationFactor = 1 } = settings;
  const own = [...FUNCTIONS.map(({ name }) => name), 'inbox'].map((channel) => `${topicPrefix}.${channel}`);
  const needed = unique([...own, ...sourceTopics]);
  // Asking for a topic by name could make the broker create it.
  const all = new Set(await admin.listTopics());
  const missing = needed.filter((topic) => !all.has(topic));
  const findings: Finding[] = [];
  if (missing.length > 0 && replicationFactor > brokerCount) {
    const message = `No topic can be made with ${replicationFactor} replicas: the cluster has ${brokerCount}`;
    findings.push(
      failed(message, 'Ask for no more replicas than brokers', `export KAFKA_TOPIC_REPLICATION_FACTOR=${brokerCount}`),
    );
  } else if (missing.length > 0) {
    const fix = 'serve creates them if its user may. To create them now';
    findings.push(warning(`Missing: ${listed(missing)}`, fix, `lakeline topics ${missing.join(' ')}`));
  }
  const present = [...own, `${topicPrefix}.${DEAD_LETTER_CHANNEL}`].filter((topic) => all.has(topic));
  for (const topic of await compactedAmong(admin, present)) {
    const command = `kafka-configs.sh --bootstrap-server ${settings.brokers.join()} --alter --topic ${topic} --add-config cleanup.policy=delete`;
    findings.push(failed(`${topic} is compacted, which loses events that share a key`, 'Turn compaction off', command));
  }
  return findings.length > 0 ? findings : [ok(`All ${needed.length} exist`)];
}

/** Empty if our user may not read the topics' settings: Lakeline itself does not need that right. */
async function compactedAmong(admin: Admin, topics: string[]): Promise<string[]> {
  if (topics.length === 0) return [];
  const resources = topics.map((name) => ({ type: TOPIC_RESOURCE, name, configNames: ['cleanup.policy'] }));
  const reply = await admin.describeConfigs({ resources, includeSynonyms: false }).catch((error: unknown) => {
    if (!/authoriz/i.test(describeFailure(error))) throw error;
  });
  return (reply?.resources ?? [])
    .filter(({ configEntries }) => configEntries.some(({ configValue }) => configValue.includes('compact')))
    .map(({ resourceName }) => resourceName);
}

/** Every worker reads the inbox, so its group shows where they run. */
async function checkWorkers(admin: Admin, groupIds: string[]): Promise<Finding[]> {
  const { groups } = await admin.describeGroups(groupIds);
  const hosts = unique(groups.flatMap(({ members }) => members.map(({ clientHost }) => clientHost.replace(/^\//, ''))));
  const message = `Workers run on ${listed(hosts)}, but the ledger here is an SQLite file, which they cannot share`;
  return hosts.length > 1
    ? [findingsOf('workers').failed(message, SHARE_THE_LEDGER.fix, SHARE_THE_LEDGER.command)]
    : [];
}

/** Only opens a TCP connection: a Broker has no route that can be called without sending it an event. */
function checkSink(patient: Patient): Promise<Finding[]> {
  const remedy = { fix: 'See that the Knative Broker is ready', command: 'kubectl get brokers --all-namespaces' };
  return attempt(
    'knative',
    patient,
    () => remedy,
    async (ended) => {
      const { hostname, port, protocol, host } = new URL(urlSetting(patient.env, 'K_SINK') ?? '');
      const socket = connect(Number(port || (protocol === 'https:' ? 443 : 80)), hostname.replace(/^\[|\]$/g, ''));
      closeWhen(ended, () => socket.destroy());
      await once(socket, 'connect');
      return [findingsOf('knative').ok(`The Broker at ${host} takes connections`)];
    },
  );
}
