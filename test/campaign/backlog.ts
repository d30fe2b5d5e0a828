import type { Admin } from 'kafkajs';
import { kafkajs } from '../../runtime/kafka/patched-kafkajs.ts';

const CHANNELS = ['delta', 'lineage', 'dbt', 'govern', 'nessie'];

/** Asks the broker how many events the workers have yet to commit. */
export class Backlog {
  private admin?: Admin;

  constructor(
    private readonly brokers: string,
    private readonly prefix: string,
  ) {}

  /** An error while the broker cannot say. */
  async size(): Promise<number | Error> {
    try {
      const admin = this.admin ?? (await this.connect());
      let size = 0;
      for (const topic of CHANNELS.map((channel) => `${this.prefix}.${channel}`)) {
        const ends = await admin.fetchTopicOffsets(topic);
        const [committed] = await admin.fetchOffsets({ groupId: topic, topics: [topic] });
        for (const { partition, high } of ends) {
          const offset = committed?.partitions.find((one) => one.partition === partition)?.offset;
          size += Number(high) - Math.max(0, Number(offset ?? 0));
        }
      }
      return size;
    } catch (error) {
      await this.close();
      return error as Error;
    }
  }

  async close(): Promise<void> {
    const { admin } = this;
    this.admin = undefined;
    await admin?.disconnect().catch(() => {});
  }

  private async connect(): Promise<Admin> {
    const settings = { brokers: [this.brokers], logLevel: kafkajs.logLevel.NOTHING, retry: { retries: 0 } };
    this.admin = new kafkajs.Kafka(settings).admin();
    await this.admin.connect();
    return this.admin;
  }
}
