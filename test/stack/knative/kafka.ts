import kafkajs, { type Admin, type KafkaMessage } from 'kafkajs';
import { uniqueName } from '../../support/lakeline.ts';
import { stack } from '../stack.ts';

export interface Stopper {
  stop(): Promise<void>;
}

export type RecordHandler = (topic: string, partition: number, record: KafkaMessage) => Promise<void>;

function client() {
  return new kafkajs.Kafka({ brokers: stack().kafkaBrokers.split(','), logLevel: kafkajs.logLevel.NOTHING });
}

async function asAdmin<Result>(task: (admin: Admin) => Promise<Result>): Promise<Result> {
  const admin = client().admin();
  await admin.connect();
  return task(admin).finally(() => admin.disconnect());
}

export async function openProducer() {
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  const producer = client().producer({ createPartitioner, allowAutoTopicCreation: false });
  await producer.connect();
  return producer;
}

/** Hands over each partition's records in order. One that is held up delays only its own partition. */
export async function consume(topics: string[], from: string, handle: RecordHandler): Promise<Stopper> {
  const firstOffsets = new Map<string, number>();
  for (const topic of from === 'earliest' ? [] : topics) {
    for (const { partition, high } of await asAdmin((admin) => admin.fetchTopicOffsets(topic))) {
      firstOffsets.set(`${topic} ${partition}`, Number(high));
    }
  }
  const lanes = new Map<string, Promise<void>>();
  const consumer = client().consumer({ groupId: uniqueName(), maxWaitTimeInMs: 500, allowAutoTopicCreation: false });
  await consumer.subscribe({ topics, fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    async eachMessage({ topic, partition, message }) {
      const lane = `${topic} ${partition}`;
      if (Number(message.offset) < (firstOffsets.get(lane) ?? 0)) return;
      const turn = Promise.resolve(lanes.get(lane)).then(() => handle(topic, partition, message));
      lanes.set(lane, turn);
    },
  });
  return {
    async stop() {
      await consumer.disconnect();
      await Promise.all(lanes.values());
    },
  };
}

export function retentionByTopic(prefix: string): Promise<Record<string, string | undefined>> {
  return asAdmin(async (admin) => {
    const names = (await admin.listTopics()).filter((name) => name.startsWith(`${prefix}.`));
    const { resources } = await admin.describeConfigs({
      includeSynonyms: false,
      resources: names.map((name) => ({
        type: kafkajs.ConfigResourceTypes.TOPIC,
        name,
        configNames: ['retention.ms'],
      })),
    });
    return Object.fromEntries(resources.map((one) => [one.resourceName, one.configEntries[0]?.configValue]));
  });
}
