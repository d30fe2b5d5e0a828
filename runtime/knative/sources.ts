import type { Delivery, Host } from '../delivery.ts';
import type { Bus } from '../kafka/bus.ts';
import { readKafkaSettings } from '../kafka/settings.ts';
import { handlerFor } from '../worker.ts';

const SOURCES = 'sources';

/**
 * Hands the records of `KAFKA_SOURCE_TOPICS` on to the Broker. A KafkaSource would not do: one record that it cannot
 * turn into a request blocks its partition, and it can show no token.
 */
export async function readSourceTopics(host: Host, delivery: Delivery): Promise<Bus | undefined> {
  const settings = readKafkaSettings(host.services.env);
  if (!settings?.sourceTopics.length) return undefined;
  const bus = (await import('../kafka/bus.ts')).openBus(settings, host.log);
  const onBatch = handlerFor(host, delivery, SOURCES);
  bus.consume({ channel: SOURCES, topics: settings.sourceTopics, withoutOwnTopic: true, onBatch });
  return bus;
}
