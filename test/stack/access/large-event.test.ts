import { randomBytes } from 'node:crypto';
import kafkajs from 'kafkajs';
import { pino } from 'pino';
import { expect, inject, onTestFinished, test } from 'vitest';
import { openMode } from '../../../runtime/delivery/host.ts';
import { gateway } from '../../support/gateway.ts';
import { eventually, uniqueName } from '../../support/lakeline.ts';
import { hiveTable, Run } from '../../support/openlineage.ts';

test('an event that its topic is too small for is in the catalog by the time it is acknowledged', async () => {
  const [brokers, prefix] = [inject('stack').kafkaBrokers, uniqueName()];
  const admin = new kafkajs.Kafka({ brokers: brokers.split(','), logLevel: kafkajs.logLevel.NOTHING }).admin();
  const configEntries = [{ name: 'max.message.bytes', value: '20000' }];
  await admin.createTopics({ topics: [{ topic: `${prefix}.lineage`, configEntries }], waitForLeaders: false });
  await admin.disconnect();
  const mode = await openMode({ KAFKA_BROKERS: brokers, KAFKA_TOPIC_PREFIX: prefix }, pino({ level: 'silent' }));
  onTestFinished(() => mode.queue?.close());
  // No worker runs, so what Kafka takes stays there.
  const site = await gateway({}, { mode });
  const eventFor = (table: string, sql: string) =>
    new Run(table).event('COMPLETE', 1, { outputs: [hiveTable(`sales.${table}`)], sql });

  const batch = [eventFor('small', 'SELECT 1'), eventFor('large', `SELECT '${randomBytes(100_000).toString('hex')}'`)];
  await eventually(async () => expect((await site.post('/api/v1/lineage', batch)).status).toBe(200));

  expect((await site.person.get('/tables')).data).toMatchObject([{ name: 'large' }]);
});
