import kafkajs from 'kafkajs';
import { expect, it, onTestFinished } from 'vitest';
import { ownSite } from '../e2e/lineage/site.ts';
import { eventually, uniqueName } from '../support/lakeline.ts';
import { startMarquez } from '../support/marquez.ts';
import { Run } from '../support/openlineage.ts';
import { createDatabase, stack } from './stack.ts';

it('applies and forwards what a producer writes to the inbox topic, and parks a record that is no event', async () => {
  const [site, marquez, prefix] = [await ownSite(), await startMarquez(), uniqueName('lakeline')];
  onTestFinished(() => marquez.close());
  const { kafkaBrokers } = stack();
  Object.assign(site.lake.env, {
    LAKELINE_LEDGER: await createDatabase(),
    KAFKA_BROKERS: kafkaBrokers,
    KAFKA_TOPIC_PREFIX: prefix,
    MARQUEZ_URL: marquez.url,
  });
  const server = await site.lake.server();
  await eventually(async () => expect((await server.get('/health/readiness')).status).toBe(200));

  // The statement names only its parent and comes first, so it has to be queued again under its true root.
  const [source, target, dag] = [site.table(), site.table(), new Run('dag')];
  const task = new Run('dag.task', { parent: dag });
  const statement = new Run('statement', { parent: task }).succeeds(2, { inputs: [source], outputs: [target] });
  const events = [...statement, ...task.succeeds(1), ...dag.succeeds(0)];
  const values = ['{"eventTime": ', ...events.map((event) => JSON.stringify(event))];

  const kafka = new kafkajs.Kafka({ brokers: kafkaBrokers.split(','), logLevel: kafkajs.logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  await producer.send({ topic: `${prefix}.inbox`, messages: values.map((value) => ({ key: 'run:jobs/dag', value })) });

  await eventually(async () => {
    expect(await site.edgesInto(target)).toMatchObject({ [source.fqn]: { pipeline: 'jobs-dag' } });
    expect(await site.runs('dag')).toMatchObject([{ executionStatus: 'Successful', taskStatus: { length: 2 } }]);
    expect(await site.pipeline('dag.task')).toBeUndefined();
    expect(marquez.events()).toHaveLength(events.length);
  });
  expect((await server.get('/dead-letters')).json()).toMatchObject([{ invalid: true }]);
});
