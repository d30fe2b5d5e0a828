import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import kafkajs from 'kafkajs';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createEvent, type LakeEvent } from '../../events/envelope.ts';
import { InvalidInput, TooLarge } from '../../events/errors.ts';
import { type BatchHandler, openBus, type Received } from '../../runtime/kafka/bus.ts';
import { MAX_WAITING_RECORDS } from '../../runtime/kafka/partition-lane.ts';
import { type KafkaSettings, readKafkaSettings } from '../../runtime/kafka/settings.ts';
import { Unavailable } from '../../shared/util/errors.ts';
import { PASSWORD, runKafkaTool, startSecureKafka } from './secure-kafka.ts';
import { freePort } from './servers.ts';
import { stack } from './stack.ts';

const MIB = 1024 * 1024;
const SESSION_TIMEOUT_MS = 6000;

const eventually = <Value>(look: () => Value) => expect.poll(look, { timeout: 90_000, interval: 25 });
const event = (data: unknown, key = 'key') => createEvent({ type: 'test', source: '/test', key, data });
const randomText = (length: number) => randomBytes(length).toString('base64').slice(0, length);
const newPrefix = () => `test-${randomBytes(4).toString('hex')}`;

/** Holds its batch as a handler does while the catalog is down. */
const waitUntilAborted = async (signal: AbortSignal) => {
  if (!signal.aborted) await once(signal, 'abort');
  throw signal.reason;
};

/** A bus on topics of its own, closed when the test ends. `topic` is that of the channel `work`. */
function open(env: Record<string, string> = {}) {
  const settings = readKafkaSettings({
    KAFKA_BROKERS: stack().kafkaBrokers,
    KAFKA_TOPIC_PREFIX: newPrefix(),
    KAFKA_TOPIC_PARTITIONS: '2',
    KAFKA_SESSION_TIMEOUT_MS: String(SESSION_TIMEOUT_MS),
    ...env,
  }) as KafkaSettings;
  const logLines: string[] = [];
  const bus = openBus(settings, pino({ level: 'trace' }, { write: (line) => logLines.push(line) }));
  onTestFinished(() => bus.close());

  /** Consumes, and gathers each batch that `before` lets pass. */
  function collect({ channel = 'work', topics = [] as string[], before = (async () => {}) as BatchHandler } = {}) {
    const received: Received[] = [];
    const events = () => received.flatMap((one): LakeEvent[] => ('event' in one ? [one.event] : []));
    bus.consume({
      channel,
      topics,
      onBatch: async (records, signal) => {
        await before(records, signal);
        received.push(...records);
      },
    });
    return { received, events, data: () => events().map(({ data }) => data) };
  }

  const prefix = settings.topicPrefix;
  return { bus, collect, prefix, topic: `${prefix}.work`, logged: () => logLines.join('') };
}

function otherClient(brokers = stack().kafkaBrokers) {
  const kafka = new kafkajs.Kafka({ brokers: brokers.split(','), logLevel: kafkajs.logLevel.NOTHING });
  const admin = kafka.admin();
  onTestFinished(() => admin.disconnect());
  return {
    admin,
    async createTopic(topic: string, maxBytes = MIB) {
      const configEntries = [{ name: 'max.message.bytes', value: String(maxBytes) }];
      await admin.createTopics({ topics: [{ topic, numPartitions: 2, configEntries }], waitForLeaders: false });
      await eventually(() => admin.listTopics()).toContain(topic);
    },
    async produce(topic: string, messages: { partition: number; value: string | Buffer | null }[]) {
      const producer = kafka.producer();
      await producer.connect();
      await producer.send({ topic, messages });
      await producer.disconnect();
    },
    /** How many records the group of the topic's name has committed. */
    async committed(topic: string) {
      const [offsets] = await admin.fetchOffsets({ groupId: topic, topics: [topic] });
      return offsets?.partitions.reduce((sum, { offset }) => sum + Math.max(Number(offset), 0), 0);
    },
  };
}

describe('publishing', () => {
  test('creates the topic, and delivers concurrent calls whole and in order', async () => {
    const { bus, collect, topic, logged } = open({ KAFKA_TOPIC_PARTITIONS: '3' });
    // Together they are past the size of one batch.
    const events = Array.from({ length: 300 }, (_, index) => event({ index, padding: randomText(10_000) }));
    await eventually(() => bus.ready()).toBe(true);

    await Promise.all(events.map((one) => bus.publish('work', [one])));

    const partitions = await otherClient().admin.fetchTopicOffsets(topic);
    expect(partitions.map(({ high }) => Number(high)).sort()).toEqual([0, 0, 300]);
    const consumer = collect();
    await eventually(() => consumer.received.length).toBe(300);
    expect(consumer.events()).toEqual(events);
    expect(logged()).not.toMatch(/"level":[56]0/);
  });

  test('an event of 16 MiB gets through, and a larger one is TooLarge', async () => {
    const { bus, collect } = open();
    const consumer = collect();
    const large = randomText(16 * MIB);
    await eventually(() => bus.ready()).toBe(true);

    await bus.publish('work', [event(large)]);

    await expect(bus.publish('work', [event(large + large)])).rejects.toThrow(TooLarge);
    await eventually(() => consumer.data().map((data) => data === large)).toEqual([true]);
  });

  test('an event too large for an existing topic fails only its own caller, and no later event is lost', async () => {
    const { bus, collect, topic } = open();
    await otherClient().createTopic(topic, 20_000);
    const consumer = collect();
    await eventually(() => bus.ready()).toBe(true);
    // The keys spread over both partitions, so that the broker writes one part of a request and refuses the other.
    const publish = (data: unknown, index: number) => bus.publish('work', [event(data, `key-${index}`)]);

    const outcomes = await Promise.allSettled([0, 1, 2, randomText(100_000), 4, 5, 6, 7].map(publish));
    await Promise.all([8, 9, 10, 11].map(publish));

    expect(outcomes.filter(({ status }) => status === 'rejected')).toEqual([outcomes[3]]);
    expect(outcomes[3]).toMatchObject({ reason: expect.any(TooLarge) });
    await eventually(() => new Set(consumer.data())).toEqual(new Set([0, 1, 2, 4, 5, 6, 7, 8, 9, 10, 11]));
  });

  test('a dead letter is the event with its reason', async () => {
    const { bus, collect } = open();
    const consumer = collect({ channel: 'dead-letters' });
    const poison = event({ a: 1 });
    await eventually(() => bus.ready()).toBe(true);

    await bus.publishDeadLetter({ event: poison, reason: 'No such\ntable: 表', functionName: 'delta' });

    const extensions = { deadletterreason: 'No such\ntable: 表', deadletterfunction: 'delta' };
    await eventually(consumer.events).toEqual([{ ...poison, extensions }]);
  });

  test('close sends what is queued, and refuses what comes later', async () => {
    const { bus, topic } = open({ KAFKA_TOPIC_PARTITIONS: '1' });
    await eventually(() => bus.ready()).toBe(true);
    await bus.publish('work', [event(0)]);

    await Promise.all([bus.publish('work', [event(1)]), bus.publish('work', [event(2)]), bus.close()]);

    expect(await otherClient().admin.fetchTopicOffsets(topic)).toMatchObject([{ high: '3' }]);
    await expect(bus.publish('work', [event(3)])).rejects.toThrow(Unavailable);
    expect(bus.ready()).toBe(false);
  });

  test('a dead broker first in the list is passed over', async () => {
    const { bus } = open({ KAFKA_BROKERS: `127.0.0.1:${await freePort()},${stack().kafkaBrokers}` });
    await eventually(() => bus.ready()).toBe(true);

    await expect(bus.publish('work', [event(1)])).resolves.toBeUndefined();
  });
});

describe('consuming', () => {
  test('a batch held past the session timeout stays ours, uncommitted, and holds back no other partition', async () => {
    const { bus, collect, topic } = open();
    const other = otherClient();
    const signals: AbortSignal[] = [];
    let release = () => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const consumer = collect({
      before: async ([first], signal) => {
        if (!first || !('event' in first) || first.event.data !== 'held') return;
        signals.push(signal);
        await released;
      },
    });
    await eventually(() => bus.ready()).toBe(true);
    await other.produce(topic, [{ partition: 0, value: '"held"' }]);
    await eventually(() => signals.length).toBe(1);
    // Enough to pause the partition.
    await other.produce(topic, Array(MAX_WAITING_RECORDS).fill({ partition: 0, value: '"behind"' }));

    await other.produce(topic, [{ partition: 1, value: '"fresh"' }]);
    await eventually(consumer.data).toEqual(['fresh']);
    await sleep(SESSION_TIMEOUT_MS + 2000);

    expect(await other.committed(topic)).toBe(1);
    expect(signals.map(({ aborted }) => aborted)).toEqual([false]);
    await other.produce(topic, [{ partition: 0, value: '"last"' }]);
    release();
    await eventually(() => other.committed(topic)).toBe(MAX_WAITING_RECORDS + 3);
    expect(consumer.data()).toEqual(['fresh', 'held', ...Array(MAX_WAITING_RECORDS).fill('behind'), 'last']);
  });

  test('a batch whose handler throws, even a TypeError, is handed over again', async () => {
    const { bus, collect, logged } = open();
    const before = vi.fn<BatchHandler>().mockRejectedValueOnce(new TypeError('a bug'));
    const consumer = collect({ before });
    await eventually(() => bus.ready()).toBe(true);

    await bus.publish('work', [event(1), event(2)]);

    await eventually(consumer.data).toEqual([1, 2]);
    expect(before).toHaveBeenCalledTimes(2);
    expect(logged()).toContain('a bug');
  });

  test('a rebalance aborts held batches, and their records are handed over again', async () => {
    const first = open();
    const other = otherClient();
    const held: AbortSignal[] = [];
    const firstConsumer = first.collect({
      before: async (_, signal) => {
        if (held.length < 2 && held.push(signal)) await waitUntilAborted(signal);
      },
    });
    await eventually(() => first.bus.ready()).toBe(true);
    await other.produce(
      first.topic,
      [0, 1].map((partition) => ({ partition, value: `"held ${partition}"` })),
    );
    await eventually(() => held.length).toBe(2);
    await other.produce(
      first.topic,
      [0, 1].map((partition) => ({ partition, value: `"behind ${partition}"` })),
    );

    const secondConsumer = open({ KAFKA_TOPIC_PREFIX: first.prefix }).collect();

    await eventually(() => other.committed(first.topic)).toBe(4);
    expect(held.map(({ aborted }) => aborted)).toEqual([true, true]);
    expect([firstConsumer.data(), secondConsumer.data()].sort()).toEqual([
      ['held 0', 'behind 0'],
      ['held 1', 'behind 1'],
    ]);
  });

  test('close aborts a held batch, commits what is done and leaves the group', async () => {
    const { bus, collect, prefix, topic } = open();
    const other = otherClient();
    const before = vi.fn<BatchHandler>((_, signal) => waitUntilAborted(signal)).mockResolvedValueOnce();
    collect({ before });
    await eventually(() => bus.ready()).toBe(true);
    for (const [index, data] of ['done', 'held'].entries()) {
      await bus.publish('work', [event(data)]);
      await eventually(() => before.mock.calls.length).toBe(index + 1);
    }

    await bus.close();

    expect((await other.admin.describeGroups([topic])).groups).toMatchObject([{ members: [] }]);
    await eventually(open({ KAFKA_TOPIC_PREFIX: prefix }).collect().data).toEqual(['held']);
  });

  test('reads further topics, and hands over what is no event with its origin', async () => {
    const { bus, collect, prefix } = open();
    const source = `${prefix}-minio`;
    const consumer = collect({ topics: [source] });
    await eventually(() => bus.ready()).toBe(true);

    const values = ['oops', null, Buffer.from([0xc3, 0x28, 0]), '{"a":1}'];
    await otherClient().produce(
      source,
      values.map((value) => ({ partition: 1, value })),
    );

    await eventually(() => consumer.received).toEqual([
      { invalid: expect.any(InvalidInput), raw: 'oops', origin: `${source}/1/0` },
      { invalid: expect.any(InvalidInput), raw: '', origin: `${source}/1/1` },
      { invalid: expect.any(InvalidInput), raw: '\uFFFD(\uFFFD', origin: `${source}/1/2` },
      { event: expect.objectContaining({ type: 'dev.knative.kafka.event', data: { a: 1 } }) },
    ]);
  });

  test.each(['snappy', 'lz4', 'zstd'])("reads %s batches from Java's producer", async (codec) => {
    const { bus, collect, topic } = open({ KAFKA_TOPIC_PARTITIONS: '1' });
    const consumer = collect();
    await eventually(() => bus.ready()).toBe(true);
    // The last two span several blocks in each codec: one that compresses, and one that does not.
    const sent = [{ n: 1 }, { n: 2 }, randomText(50).repeat(6000), randomText(200_000)];

    await runKafkaTool(
      'org.apache.kafka.tools.ConsoleProducer',
      ['--bootstrap-server', stack().kafkaBrokers, '--topic', topic, '--compression-codec', codec],
      sent.map((data) => `${JSON.stringify(data)}\n`).join(''),
    );

    await eventually(consumer.data).toEqual(sent);
  });

  test('a batch that cannot be decoded fails liveness until it can', async () => {
    const { bus, collect, logged } = open();
    await eventually(() => bus.ready()).toBe(true);
    const compressed = randomText(10_000);
    await bus.publish('work', [event(compressed)]);
    const gzip = vi.spyOn(kafkajs.CompressionCodecs, kafkajs.CompressionTypes.GZIP).mockImplementation(() => {
      throw new RangeError('a broken codec');
    });
    onTestFinished(() => gzip.mockRestore());

    const consumer = collect();

    await eventually(() => bus.alive()).toBe(false);
    expect(logged()).toMatch(/"level":50.*a broken codec/);
    gzip.mockRestore();
    await eventually(consumer.data).toEqual([compressed]);
    expect(bus.alive()).toBe(true);
  });
});

describe('bundled', () => {
  const program = `
    import { pino } from 'pino';
    import { readKafkaSettings } from './runtime/kafka/settings.ts';
    const { openBus } = await import('./runtime/kafka/bus.ts');
    const bus = openBus(readKafkaSettings(process.env), pino({ level: 'silent' }));
    const arrived = new Promise((resolve) => bus.consume({ channel: 'work', onBatch: async ([one]) => resolve(one) }));
    if (process.env.BROKER_IS_UP) while (!bus.ready()) await new Promise((resolve) => setTimeout(resolve, 20));
    const outcome = await bus
      .publish('work', [{ id: '1', source: '/s', type: 't', data: 'delivered' }])
      .then(async () => (await arrived).event.data, (error) => error.name);
    await bus.close();
    console.log(outcome);`;
  let folder: string;

  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'lakeline-bundle-'));
    await build({
      stdin: { contents: program, resolveDir: join(import.meta.dirname, '../..') },
      outdir: folder,
      outExtension: { '.js': '.mjs' },
      bundle: true,
      splitting: true,
      minify: true,
      keepNames: true,
      platform: 'node',
      format: 'esm',
      mainFields: ['module', 'main'],
      banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
    });
  });
  afterAll(() => rm(folder, { recursive: true }));

  /** Ends only if the bus leaves no timer or socket behind. */
  const runToItsEnd = (env: Record<string, string>) =>
    promisify(execFile)(process.execPath, [join(folder, 'stdin.mjs')], {
      env: { KAFKA_TOPIC_PREFIX: newPrefix(), ...env },
      timeout: 90_000,
    });

  test('delivers, prints no warning, and lets the process end', async () => {
    const output = await runToItsEnd({ KAFKA_BROKERS: stack().kafkaBrokers, BROKER_IS_UP: 'true' });

    expect(output).toEqual({ stdout: 'delivered\n', stderr: '' });
  });

  test('lets the process end when the broker is down, or never answers', async () => {
    const mute = createServer((socket) => socket.resume().on('error', () => {})).listen(0, '127.0.0.1');
    onTestFinished(() => void mute.close());
    await once(mute, 'listening');
    const ports = [await freePort(), (mute.address() as AddressInfo).port];

    const outputs = await Promise.all(ports.map((port) => runToItsEnd({ KAFKA_BROKERS: `127.0.0.1:${port}` })));

    expect(outputs).toEqual(Array(2).fill({ stdout: 'Unavailable\n', stderr: '' }));
  });
});

describe('on a broker with TLS, SASL and access control', () => {
  let broker: Awaited<ReturnType<typeof startSecureKafka>>;

  beforeAll(async () => {
    broker = await startSecureKafka();
  });
  afterAll(() => broker?.stop());

  test.each(['a client certificate', 'plain', 'scram-sha-256', 'scram-sha-512'])('logs in with %s', async (way) => {
    const env = way === 'a client certificate' ? broker.tlsEnv : { ...broker.saslEnv, KAFKA_SASL_MECHANISM: way };
    const { bus, collect, logged } = open(env);
    const consumer = collect();
    await eventually(() => bus.ready()).toBe(true);

    await bus.publish('work', [event(way)]);

    await eventually(consumer.data).toEqual([way]);
    expect(logged()).not.toMatch(new RegExp(`${PASSWORD}|PRIVATE KEY`));
  });

  test.each([
    ['a wrong password', { KAFKA_SASL_PASSWORD: `not-${PASSWORD}` }, /Invalid username or password/],
    ['an untrusted certificate', { KAFKA_TLS: 'true', KAFKA_TLS_CA_FILE: '' }, /self.signed certificate/],
  ])('%s is named, with no secret', async (_, env, cause) => {
    const { bus, collect, logged } = open({ ...broker.saslEnv, ...env });
    collect();
    await eventually(logged).toMatch(new RegExp(`${cause.source}.*Cannot publish`));

    await expect(bus.publish('work', [event(1)])).rejects.toThrow(cause);

    expect([bus.ready(), bus.alive()]).toEqual([false, true]);
    expect(logged()).not.toContain(PASSWORD);
  });

  test('uses a topic that it may not create, and names one that it cannot have', async () => {
    const prefix = newPrefix();
    const other = otherClient(broker.brokers);
    const { AclOperationTypes: Operation, AclResourceTypes: Resource } = kafkajs;
    const rights = [
      { resourceType: Resource.TOPIC, operation: Operation.READ },
      { resourceType: Resource.TOPIC, operation: Operation.WRITE },
      { resourceType: Resource.GROUP, operation: Operation.READ },
    ];
    await other.admin.createAcls({
      acl: rights.map((right) => ({
        ...right,
        resourceName: prefix,
        resourcePatternType: kafkajs.ResourcePatternTypes.PREFIXED,
        principal: 'User:guest',
        host: '*',
        permissionType: kafkajs.AclPermissionTypes.ALLOW,
      })),
    });
    await other.createTopic(`${prefix}.work`);
    const { bus, collect } = open({ ...broker.saslEnv, KAFKA_SASL_USERNAME: 'guest', KAFKA_TOPIC_PREFIX: prefix });
    const consumer = collect();
    await eventually(() => bus.ready()).toBe(true);

    const [refused] = await Promise.all([
      bus.publish('missing', [event(0)]).catch((error) => error),
      bus.publish('work', [event(1)]),
    ]);

    expect(refused).toBeInstanceOf(Unavailable);
    expect(refused.message).toMatch(/refuses topic .*\.missing: .*authoriz/i);
    await eventually(consumer.data).toEqual([1]);
  });

  test('across a killed broker, publishing is Unavailable and then recovers, and nothing acknowledged is lost', async () => {
    const { bus, collect } = open({ KAFKA_BROKERS: broker.brokers });
    const consumer = collect();
    const idle = open({ KAFKA_BROKERS: broker.brokers }).bus;
    await eventually(() => bus.ready() && idle.ready()).toBe(true);
    const acknowledged: number[] = [];
    const refusals: unknown[] = [];
    let publishing = true;
    const steadyLoad = (async () => {
      for (let n = 0; publishing; n++) {
        await bus.publish('work', [event(n, `key-${n}`)]).then(
          () => acknowledged.push(n),
          (error) => refusals.push(error),
        );
        await sleep(5);
      }
    })();
    await eventually(() => acknowledged.length).toBeGreaterThan(20);

    await broker.kill();
    await eventually(() => refusals[0]).toBeInstanceOf(Unavailable);
    expect([bus.ready(), idle.ready(), bus.alive()]).toEqual([false, false, true]);
    const beforeRestart = acknowledged.length;
    await broker.restart();
    await eventually(() => acknowledged.length).toBeGreaterThan(beforeRestart + 20);
    publishing = false;
    await steadyLoad;

    await eventually(consumer.data).toEqual(expect.arrayContaining(acknowledged));
    await eventually(() => bus.ready() && idle.ready()).toBe(true);
  });
});
