import type { Admin } from 'kafkajs';
import pg from 'pg';
import { groupBy } from '../../shared/util/collections.ts';
import { connectAdmin, type Subscription } from '../knative/consumer-groups.ts';

/** Counts the events that are acknowledged and not yet applied: those in Kafka, and those in the ledger. */
export class Backlog {
  private admin?: Admin;
  private readonly ledger: pg.Pool;

  constructor(
    ledgerUrl: string,
    private readonly brokers: string | undefined,
    private readonly subscriptions: Subscription[],
  ) {
    this.ledger = new pg.Pool({ connectionString: ledgerUrl, max: 1 }).on('error', () => {});
  }

  /** An error while the broker or the ledger cannot say. */
  async size(): Promise<number | Error> {
    try {
      if (!this.brokers) return await this.stored();
      this.admin ??= await connectAdmin(this.brokers);
      // Commits first and the topics' ends last, so that an event that moves between Kafka and the ledger is counted.
      const commits = await this.commits(this.admin);
      let size = await this.stored();
      for (const [topic, own] of groupBy(commits, (commit) => commit.topic)) {
        for (const { partition, high } of await this.admin.fetchTopicOffsets(topic)) {
          const offsets = own.map(({ partitions }) => partitions.find((one) => one.partition === partition)?.offset);
          size += Number(high) - Math.max(0, Math.min(...offsets.map((offset) => Number(offset ?? 0))));
        }
      }
      return size;
    } catch (error) {
      await this.disconnect();
      return error as Error;
    }
  }

  async stored(): Promise<number> {
    return Number((await this.ledger.query('select count(*) from lakeline_backlog')).rows[0].count);
  }

  async close(): Promise<void> {
    await Promise.all([this.disconnect(), this.ledger.end()]);
  }

  private async commits(admin: Admin) {
    // Without metadata, KafkaJS knows no broker to ask for a group.
    await admin.describeCluster();
    const commits = [];
    for (const { group, topic } of this.subscriptions) {
      const [committed] = await admin.fetchOffsets({ groupId: group, topics: [topic] });
      commits.push({ topic, partitions: committed?.partitions ?? [] });
    }
    return commits;
  }

  private async disconnect(): Promise<void> {
    const { admin } = this;
    this.admin = undefined;
    await admin?.disconnect().catch(() => {});
  }
}
