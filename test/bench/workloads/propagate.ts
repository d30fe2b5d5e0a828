import assert from 'node:assert/strict';
import pMap from 'p-map';
import type { Json } from '../../support/catalog.ts';
import { tempConfig } from '../../support/lakeline.ts';
import { countFigure, OURS, type Side, type Turn, type Workload } from '../harness/bench.ts';
import { CALLS_AT_ONCE, type Catalog, createTables, openCatalog } from '../harness/catalog.ts';
import { checkEach } from '../harness/checks.ts';
import { figureOf, ratios } from '../harness/figures.ts';
import { commandRunner } from '../harness/lakeline.ts';

const [HOPS, CHAINS, TABLES] = [10, 10, 1000];
const COLUMNS = Array.from({ length: 10 }, (_, index) => `c${index}`);
export const LABEL = { tagFQN: 'PII.Sensitive', source: 'Classification', labelType: 'Manual', state: 'Confirmed' };
const ORIGIN = 'default.raw.origin';

/** One column feeds every column of the first table of each chain. Of the other tables, one in 20 has a tag that it passes on. */
async function buildLake(turn: Turn, catalog: Catalog, others: number): Promise<string[]> {
  const chains = Array.from({ length: turn.sized(CHAINS / turn.grown) }, (_, chain) =>
    Array.from({ length: HOPS }, (_, hop) => `default.hop${hop}.t${chain}`),
  );
  const rest = Array.from({ length: others }, (_, index) => `default.other${index % 10}.t${index}`);
  await createTables(catalog, {
    tables: [ORIGIN, ...chains.flat(), ...rest].map((name) => ({ name })),
    columns: COLUMNS,
  });
  const pairs = rest.flatMap((name, index) => (index % 20 === 1 ? [[rest[index - 1] as string, name] as const] : []));
  const edges = [
    ...chains.flatMap((chain) => chain.map((name, hop) => [chain[hop - 1] ?? ORIGIN, name] as const)),
    ...pairs,
  ];
  await pMap(
    edges,
    (names) => {
      const [from, to] = names.map((name) => `${catalog.services.hive}.${name}`) as [string, string];
      const columnsLineage = COLUMNS.map((column) => ({
        fromColumns: [`${from}.${names[0] === ORIGIN ? 'c0' : column}`],
        toColumn: `${to}.${column}`,
      }));
      return catalog.client.putEdge(from, to, { columnsLineage });
    },
    { concurrency: CALLS_AT_ONCE },
  );
  await pMap(pairs, ([name]) => setLabels(catalog, name, [LABEL]), { concurrency: CALLS_AT_ONCE });
  return chains.flat();
}

export async function setLabels({ client, services }: Catalog, name: string, value: object[]): Promise<void> {
  const { id } = await client.table(`${services.hive}.${name}`);
  await client.patch(`/tables/${id}`, [{ op: 'add', path: '/columns/0/tags', value }]);
}

/** A change arrives as the webhook hands it on. A unit is a table that the tag reaches. */
const tagging =
  (others: (turn: Turn) => number): Side =>
  async (turn) => {
    const catalog = await openCatalog(turn);
    const { client, services } = catalog;
    const reached = await buildLake(turn, catalog, others(turn));
    const config = { services, propagate: { tags: [LABEL.tagFQN] }, brake: { deletions: 1e6 } };
    const run = await commandRunner(turn, catalog, { LAKELINE_CONFIG: tempConfig(config) });
    await run(['propagate'], 1);
    const data = JSON.stringify({ only: 'changes', entity: { type: 'table', fqn: `${services.hive}.${ORIGIN}` } });
    async function change(labels: object[]) {
      await setLabels(catalog, ORIGIN, labels);
      const sample = await run(['trigger', 'propagate', '--data', data], reached.length);
      await checkEach(reached, async (name) => {
        const { columns } = await client.table(`${services.hive}.${name}`);
        const shown = columns
          .flatMap(({ tags = [] }: Json) => tags)
          .filter(({ labelType }: Json) => labelType === 'Propagated');
        assert.equal(shown.length, labels.length * COLUMNS.length, `The propagated tags of ${name}`);
      });
      return sample;
    }
    return { tag: await change([LABEL]), repeat: await run(['propagate'], reached.length), withdraw: await change([]) };
  };

export const propagate: Workload = {
  summary: 'One tag reaches 1,000 columns of 100 tables over 10 hops. Then a repeat, and its withdrawal',
  sides: () => ({ [OURS]: { run: tagging(() => 0) } }),
  figures: (of) => [
    figureOf(
      'tag: seconds',
      of(OURS, 'tag').map(({ seconds }) => seconds),
      { atMost: 5 },
    ),
    ...['tag', 'withdraw'].map((pass) =>
      countFigure(`${pass}: writes a table`, of(OURS, pass), ({ writes, units }) => Number(writes) / units, 1),
    ),
    countFigure('repeat: writes', of(OURS, 'repeat'), ({ writes }) => writes, 0),
  ],
};

export const growPropagate: Workload = {
  summary: 'The same tag, beside 1,000 other tables and beside 10,000',
  sides({ growth }) {
    const run = tagging((turn) => turn.sized(TABLES));
    return { small: { run }, large: { run, grown: growth } };
  },
  figures: (of) =>
    ['tag', 'withdraw'].flatMap((pass) => {
      const [large, small] = [of('large', pass), of('small', pass)];
      return [
        // Neighbours that are written at once may have to read again, so the count varies a little.
        figureOf(
          `${pass}: calls, large over small`,
          ratios(large, small, ({ calls }) => calls),
          { atMost: 1.2 },
        ),
        figureOf(
          `${pass}: writes, large over small`,
          ratios(large, small, ({ writes }) => writes),
          { atMost: 1 },
        ),
        figureOf(
          `${pass}: time, large over small`,
          ratios(large, small, ({ seconds }) => seconds),
        ),
      ];
    }),
};
