// A catalog that a crawler and an earlier feeder have filled, both as the ingestion bot.
import { expect } from 'vitest';
import { fqnOf, type Json } from '../../support/catalog.ts';
import { inProcess } from '../../support/in-process.ts';
import { type Dataset, hiveTable, Run, type Told } from '../../support/openlineage.ts';

export const fqn = (name: string) => (name.split('.').length > 2 ? name : `hive.default.${name}`);
export const table = (name: string, columns = ['id', 'name']): Dataset => hiveTable(name, columns);

export function mapping(from: string, to: string, [source, target]: [string, string]) {
  return { fromColumns: [`${fqn(from)}.${source}`], toColumn: `${fqn(to)}.${target}` };
}

export function fedCatalog(config: object = {}) {
  const world = inProcess(config);
  const { bot, person, sandbox } = world;
  const { run } = world.worker();
  const columns = ['id', 'name'].map((name) => ({ name, dataType: 'STRING', dataTypeDisplay: 'string' }));
  let minute = 0;

  async function call(name: string, data?: object): Promise<Json> {
    const outcome = await run(name, data);
    expect(outcome.failures).toEqual([]);
    return outcome;
  }

  async function pipeline(name: string, service = 'openlineage', serviceType = 'OpenLineage'): Promise<Json> {
    await bot.put('/services/pipelineServices', { name: service, serviceType });
    return bot.put('/pipelines', { name, service, description: '{"parent": {}}', sourceHash: 'feeder' });
  }

  async function send(events: Json[]): Promise<void> {
    for (const event of events) await call('lineage', event);
    await call('reconcile');
  }

  return {
    ...world,
    call,
    pipeline,
    send,
    async crawled(...names: string[]) {
      for (const name of names)
        await bot.createTable(fqn(name).split('.'), columns, { sourceHash: 'crawler', tableType: 'Regular' });
    },
    stub: (name: string, extra?: object) => bot.createTable(fqn(name).split('.'), columns, extra),
    /** The feeder draws an edge, as the official connector does. */
    async drew(from: string, to: string, job?: string, details: object = {}) {
      const drawnBy = job && { id: (await pipeline(job)).id, type: 'pipeline' };
      const description = 'Lineage extracted from OpenLineage job: some_job';
      await bot.putEdge(fqn(from), fqn(to), { source: 'OpenLineage', pipeline: drawnBy, description, ...details });
    },
    /** A person changes a part of an edge, and leaves its author as it is. */
    async edits(from: string, to: string, path: string, value: unknown) {
      const [one, other] = [await person.table(fqn(from)), await person.table(fqn(to))];
      sandbox.advanceClock(10);
      await person.patch(`/lineage/table/${one.id}/table/${other.id}`, [{ op: 'add', path, value }]);
      sandbox.advanceClock(10);
    },
    adopt: (yes = true) => call('adopt', { writtenBy: 'ingestion-bot', yes }),
    ran(job: string, told: Told) {
      minute += 10;
      return send(new Run(job).succeeds(minute, told));
    },
    sources: async (name: string) => (await person.upstream(fqn(name))).map((one) => one.replace('hive.default.', '')),
    pipelineNamed: (name: string, service = 'openlineage') =>
      person.get(`/pipelines/name/${encodeURIComponent(fqnOf([service, name]))}?include=all&fields=tags`),
  };
}
