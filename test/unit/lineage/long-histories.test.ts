import { expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { inProcess } from '../../support/in-process.ts';
import { hiveTable, lifecycle, Run, withFacets } from '../../support/openlineage.ts';

const MANY = Array.from({ length: 12 }, (_, index) => 10 * (index + 1));

async function sourcesAfter(events: Json[], table: string): Promise<string[]> {
  const world = inProcess();
  const { run } = world.worker();
  for (const event of events) await run('lineage', event);
  return (await world.person.upstream(`hive.default.db.${table}`)).map((fqn) => fqn.replace('hive.default.db.', ''));
}

it('keeps an input that an appending job used once, many runs ago', async () => {
  const append = (minute: number, input: string) => {
    const run = new Run('append');
    const [inputs, outputs] = [[hiveTable(input)], [hiveTable('db.t')]];
    return [run.event('START', minute, { inputs }), run.event('COMPLETE', minute + 1, { outputs })];
  };
  const events = [...append(0, 'db.rare'), ...MANY.flatMap((minute) => append(minute, 'db.usual'))];
  expect(await sourcesAfter(events, 't')).toEqual(['rare', 'usual']);
});

it('keeps the edges of a table that was renamed away, however often its old name is used again', async () => {
  const staging = hiveTable('db.staging');
  const events = MANY.flatMap((minute) => [
    new Run('snapshot').event('COMPLETE', minute, {
      inputs: [hiveTable('db.source')],
      outputs: [withFacets(staging, lifecycle('CREATE'))],
    }),
    new Run('snapshot').event('COMPLETE', minute + 1, {
      outputs: [withFacets(hiveTable(`db.snapshot${minute}`), lifecycle('RENAME', staging))],
    }),
  ]);
  expect(await sourcesAfter(events, 'snapshot10')).toEqual(['source']);
});

it('keeps the table and edge of the last success through a long string of failures', async () => {
  const told = { inputs: [hiveTable('db.source')], outputs: [hiveTable('db.t')] };
  const failures = MANY.map((minute) => new Run('load').event('FAIL', minute, told));
  expect(await sourcesAfter([...new Run('load').succeeds(0, told), ...failures], 't')).toEqual(['source']);
});
