import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { serverScript } from './server-process.ts';
import { freePort, startKafka } from './servers.ts';

const run = promisify(execFile);

export const PASSWORD = 'correct-horse-battery';

/** Runs a class from Kafka's own jars. */
export async function runKafkaTool(mainClass: string, args: string[], input = ''): Promise<void> {
  const { stdout: classpath } = await run('bash', [serverScript('kafka'), '--classpath']);
  const tool = run('java', [
    '-XX:TieredStopAtLevel=1',
    '-XX:+UseSerialGC',
    '-cp',
    classpath.trim(),
    mainClass,
    ...args,
  ]);
  tool.child.stdin?.end(input);
  await tool;
}

/**
 * A broker with access control and three listeners: a plain one that may do anything, TLS that demands a client
 * certificate, and SASL over TLS. The users `app` (PLAIN, SCRAM) and `CN=client` may do anything, `guest` nothing.
 */
export async function startSecureKafka() {
  const folder = await mkdtemp(join(tmpdir(), 'lakeline-tls-'));
  const file = (name: string) => join(folder, name);
  const newCertificate = (name: string, ...more: string[]) =>
    run('openssl', [
      ...['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '2', '-subj', `/CN=${name}`],
      ...['-keyout', file(`${name}.key`), '-out', file(`${name}.crt`), ...more],
    ]);
  await newCertificate('broker', '-addext', 'subjectAltName=IP:127.0.0.1');
  await newCertificate('client');
  await writeFile(file('broker.pem'), [await readFile(file('broker.key')), await readFile(file('broker.crt'))]);

  const listeners = { SSL: await freePort(), SASL_SSL: await freePort() };
  const security = 'org.apache.kafka.common.security';
  const broker = await startKafka({
    listeners,
    overrides: {
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': file('broker.pem'),
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': file('client.crt'),
      'listener.name.ssl.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.sasl_ssl.plain.sasl.jaas.config': `${security}.plain.PlainLoginModule required user_app="${PASSWORD}" user_guest="${PASSWORD}";`,
      'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': `${security}.scram.ScramLoginModule required;`,
      'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': `${security}.scram.ScramLoginModule required;`,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:app;User:CN=client',
    },
  });
  async function stop() {
    await broker.stop();
    await rm(folder, { recursive: true });
  }
  await addScramUser(broker.brokers).catch(async (error) => {
    await stop();
    throw error;
  });

  return {
    ...broker,
    tlsEnv: {
      KAFKA_BROKERS: `127.0.0.1:${listeners.SSL}`,
      KAFKA_TLS_CA_FILE: file('broker.crt'),
      KAFKA_TLS_CERT_FILE: file('client.crt'),
      KAFKA_TLS_KEY_FILE: file('client.key'),
    },
    saslEnv: {
      KAFKA_BROKERS: `127.0.0.1:${listeners.SASL_SSL}`,
      KAFKA_TLS_CA_FILE: file('broker.crt'),
      KAFKA_SASL_MECHANISM: 'plain',
      KAFKA_SASL_USERNAME: 'app',
      KAFKA_SASL_PASSWORD: PASSWORD,
    },
    stop,
  };
}

async function addScramUser(brokers: string): Promise<void> {
  // The broker refuses two changes to one user in one request.
  for (const mechanism of ['SCRAM-SHA-256', 'SCRAM-SHA-512']) {
    await runKafkaTool('org.apache.kafka.tools.ConfigCommand', [
      ...['--bootstrap-server', brokers, '--alter', '--entity-type', 'users', '--entity-name', 'app'],
      ...['--add-config', `${mechanism}=[password=${PASSWORD}]`],
    ]);
  }
}
