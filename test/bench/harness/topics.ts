import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Admin, Message, Producer } from 'kafkajs';
import { kafkajs } from '../../../runtime/kafka/patched-kafkajs.ts';
import { eventually } from '../../support/lakeline.ts';

const BATCH_BYTES = 500_000;

/** The harness's own hand in Kafka: it queues the work, and sees how much is left. */
export class Topics {
  private constructor(
    readonly brokers: string,
    private readonly admin: Admin,
    private readonly producer: Producer,
  ) {}

  static async connect(brokers: string): Promise<Topics> {
    const client = new kafkajs.Kafka({ brokers: brokers.split(','), logLevel: kafkajs.logLevel.NOTHING });
    const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    const admin = client.admin();
    await Promise.all([admin.connect(), producer.connect()]);
    // A new broker makes its topic of offsets when first asked, which neither side should have to wait for.
    await eventually(() => admin.fetchOffsets({ groupId: 'bench' }));
    return new Topics(brokers, admin, producer);
  }

  async create(topic: string, numPartitions = 1): Promise<void> {
    await this.admin.createTopics({ topics: [{ topic, numPartitions }], waitForLeaders: false });
    await eventually(() => this.size(topic));
  }

  async send(topic: string, messages: Iterable<Message> | AsyncIterable<Message>): Promise<void> {
    let [batch, bytes]: [Message[], number] = [[], 0];
    for await (const message of messages) {
      batch.push(message);
      bytes += message.value?.length ?? 0;
      // A run's START and COMPLETE stay together.
      if (bytes < BATCH_BYTES || batch.length % 2 === 1) continue;
      await this.producer.send({ topic, messages: batch });
      [batch, bytes] = [[], 0];
    }
    if (batch.length > 0) await this.producer.send({ topic, messages: batch });
  }

  /** One record for each line. */
  sendFile(topic: string, file: string): Promise<void> {
    async function* lines(): AsyncIterable<Message> {
      for await (const value of createInterface({ input: createReadStream(file) })) yield { value };
    }
    return this.send(topic, lines());
  }

  async size(topic: string): Promise<number> {
    return sumOf(await this.admin.fetchTopicOffsets(topic));
  }

  /** The records that the group has not committed. */
  async lag(groupId: string, topic: string): Promise<number> {
    const [committed] = await eventually(() => this.admin.fetchOffsets({ groupId, topics: [topic] }));
    return (await this.size(topic)) - sumOf(committed?.partitions ?? []);
  }

  /** None while the group rebalances. */
  async members(groupId: string): Promise<number> {
    const [group] = (await this.admin.describeGroups([groupId])).groups;
    return group?.state === 'Stable' ? group.members.length : 0;
  }

  async stop(): Promise<void> {
    await Promise.all([this.admin.disconnect(), this.producer.disconnect()]);
  }
}

function sumOf(partitions: { offset: string }[]): number {
  return partitions.reduce((sum, { offset }) => sum + Math.max(0, Number(offset)), 0);
}
