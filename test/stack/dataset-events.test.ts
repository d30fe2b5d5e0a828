import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { expect, it, onTestFinished } from 'vitest';
import type { Json } from '../support/catalog.ts';
import { newTeam } from '../support/consumers.ts';
import { DeltaLog, field, struct } from '../support/delta-log.ts';
import { inProcess } from '../support/in-process.ts';
import { startSink } from '../support/sink.ts';
import { tempFolder } from '../support/temp.ts';
import { pythonWith } from './python.ts';

/** Validates an event and each facet against the schema that it names, in the `spec` folder of OpenLineage's source. */
function expectValid(folder: string, events: Json[]) {
  const ajv = formats.default(new Ajv2020({ strict: false }));
  const parts = events.flatMap((event) => [event, ...Object.values(event.dataset.facets)]);
  for (const part of parts) {
    const address: string = part.schemaURL ?? part._schemaURL;
    const [id = ''] = address.split('#');
    const file = join(folder, id.includes('/facets/') ? 'facets' : '', id.split('/').at(-1) as string);
    if (!ajv.getSchema(id)) ajv.addSchema(JSON.parse(readFileSync(file, 'utf8')));
    expect(ajv.validate(address, part), ajv.errorsText()).toBe(true);
  }
}

it("sends dataset events that OpenLineage's own client builds to the letter", async () => {
  const sink = await startSink();
  onTestFinished(sink.close);
  const { worker, person } = inProcess({ notices: { lifecycle: { url: sink.url } } });
  const { run } = worker();
  const folder = join(tempFolder(), 'sales.db');
  const apply = (name: string) => run('delta', { location: `file://${folder}/${name}` }, true);
  const log = new DeltaLog(`${folder}/orders`);
  await apply('orders');
  const owners = [(await newTeam(person)).name];
  await run('govern', { tables: [{ table: 'sales.orders', tier: 1, owners, columns: { name: { pii: true } } }] });
  log.alter({ fields: [field('id'), field('place', struct(field('city', 'string')))] });
  await apply('orders');
  log.moveTo(`${folder}/sold`);
  await apply('sold');
  await apply('orders');
  log.drop();
  await apply('sold');
  await run('reconcile');

  const events = sink.taken.map(({ data }) => data);
  const facets = events.map(({ dataset }) => dataset.facets);
  expect(new Set(facets.flatMap(Object.keys)).size).toBe(7);
  expect(new Set(facets.flatMap((one) => one.lifecycleStateChange?.lifecycleStateChange ?? []))).toEqual(
    new Set(['CREATE', 'ALTER', 'RENAME', 'DROP']),
  );
  const python = await pythonWith(['openlineage-python==1.54.0']);
  const script = join(import.meta.dirname, 'dataset-events.py');
  const rebuilt = execFileSync(python, [script], { input: JSON.stringify(events), encoding: 'utf8' });
  expect(JSON.parse(rebuilt)).toEqual(events);
  // No package holds the JSON Schemas themselves.
  if (process.env.OPENLINEAGE_SPEC) expectValid(process.env.OPENLINEAGE_SPEC, events);
});
