import { freePort, runServer, type ServerControl } from './server-process.ts';

export { freePort };

export interface Minio extends ServerControl {
  endpoint: string;
  accessKey: string;
  secretKey: string;
}

export interface Kafka extends ServerControl {
  /** `host:port`, as `KAFKA_BROKERS` takes it. */
  brokers: string;
}

export interface Postgres extends ServerControl {
  url: string;
}

export async function startMinio({ env = {} }: { env?: Record<string, string> } = {}): Promise<Minio> {
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const settings = { MINIO_ROOT_USER: 'minioadmin', MINIO_ROOT_PASSWORD: 'minioadmin', ...env };
  const control = await runServer({
    script: 'minio',
    args: [String(port)],
    env: settings,
    isReady: () =>
      fetch(`${endpoint}/minio/health/cluster`, { signal: AbortSignal.timeout(2000) }).then(
        (response) => response.ok,
        () => false,
      ),
  });
  return { ...control, endpoint, accessKey: settings.MINIO_ROOT_USER, secretKey: settings.MINIO_ROOT_PASSWORD };
}

interface KafkaOptions {
  /** Broker settings, such as `{'message.max.bytes': '1000'}`. */
  overrides?: Record<string, string>;
  /** Listeners beside the plain one, as a port for each security protocol: `{SASL_SSL: 19093}`. */
  listeners?: Record<string, number>;
}

export async function startKafka({ overrides = {}, listeners = {} }: KafkaOptions = {}): Promise<Kafka> {
  const port = await freePort();
  const controllerPort = await freePort();
  const advertised = Object.entries({ PLAINTEXT: port, ...listeners })
    .map(([protocol, listenerPort]) => `${protocol}://127.0.0.1:${listenerPort}`)
    .join(',');
  const settings = {
    listeners: `${advertised},CONTROLLER://127.0.0.1:${controllerPort}`,
    'advertised.listeners': advertised,
    ...overrides,
  };
  const control = await runServer({
    script: 'kafka',
    args: [String(port), String(controllerPort), ...Object.entries(settings).map(([key, value]) => `${key}=${value}`)],
    isReady: (log) => log.includes('Kafka Server started'),
  });
  return { ...control, brokers: `127.0.0.1:${port}` };
}

export async function startPostgres(): Promise<Postgres> {
  const port = await freePort();
  const control = await runServer({
    script: 'postgres',
    args: [String(port)],
    // Immediate shutdown. SIGKILL would leave the backends and shared memory behind.
    killSignal: 'SIGQUIT',
    isReady: (log) => log.includes('ready to accept connections'),
  });
  return { ...control, url: `postgres://postgres@127.0.0.1:${port}/postgres` };
}

export async function runNessie(
  warehouse: string,
  s3Env: Record<string, string>,
  settings: Record<string, string> = {},
): Promise<ServerControl & { url: string }> {
  const [port, managementPort] = [await freePort(), await freePort()];
  const overrides = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  const control = await runServer({
    script: 'nessie',
    args: [String(port), String(managementPort), warehouse, ...overrides],
    env: s3Env,
    isReady: (log) => log.includes('Listening on'),
  });
  return { ...control, url: `http://127.0.0.1:${port}` };
}
