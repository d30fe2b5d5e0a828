import fc from 'fast-check';
import { expect, it } from 'vitest';
import { lineageEvent } from '../../../events/openlineage.ts';
import { datasetsIn } from '../../../functions/lineage/event/datasets.ts';
import { flowsIn } from '../../../functions/lineage/event/sources.ts';
import { factsFrom } from '../../../functions/lineage/history/dataset-facts.ts';
import type { Variant } from '../../../functions/lineage/history/history.ts';
import { configSchema } from '../../../shared/config/schema.ts';
import { canonicalJson, unique } from '../../../shared/util/collections.ts';
import { columnLineage, hiveTable, Run, type Told, withFacets } from '../../support/openlineage.ts';

const flowsOf = (told: Told) =>
  flowsIn(datasetsIn(configSchema.parse({}), lineageEvent.parse(new Run('load').event('COMPLETE', 1, told))));

it('orders mappings by their canonical JSON, as stored variants have them', async () => {
  const name = fc.string({ unit: fc.constantFrom(...'ab.!" \\'), maxLength: 3 });
  const input = hiveTable('a.b');
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(name, name), { minLength: 1, maxLength: 30 }), async (pairs) => {
      const facet = columnLineage(...pairs.map(([from, to]): [typeof input, string, string] => [input, from, to]));
      const [flow] = await flowsOf({ outputs: [withFacets(hiveTable('a.c'), facet)] });
      const stated = pairs.map(([from, to]) => canonicalJson({ from: from.split('.'), to: to.split('.') }));
      expect(flow?.sources[0]?.mappings.map(canonicalJson)).toEqual(unique(stated).sort());
    }),
  );
});

it('refuses to pair 300 inputs with 300 outputs', async () => {
  const tables = (schema: string) => Array.from({ length: 300 }, (_, index) => hiveTable(`${schema}.t${index}`));
  await expect(flowsOf({ inputs: tables('a'), outputs: tables('b') })).rejects.toThrow('50000 edges');
});

it.each([
  [1, 6],
  [200_000, 2],
])('of six rewrites with %i mappings, keeps %i in the history', (count, kept) => {
  const sources = [{ dataset: 's3://a/b', mappings: Array(count).fill({ from: ['a'], to: ['b'] }) }];
  const history = [1, 2, 3, 4, 5, 6].map(
    (at): Variant => ({
      id: `${at}`,
      use: { action: 'write', empties: true, flow: { sources, basis: 'traced', readsItself: false } },
      occasions: [
        {
          ...{ run: `${at}`, root: `${at}`, saidAt: at, first: at, last: at },
          ...{ state: 'complete', streaming: false, credible: true, replayed: false },
        },
      ],
    }),
  );
  const found = factsFrom(history, { dataset: 's3://a/c', pipeline: undefined, twins: [], renamedByOthers: [] });
  expect(found.kept.map(({ id }) => id)).toEqual([...'654321'].slice(0, kept));
});
