import fc from 'fast-check';
import { expect, it } from 'vitest';
import { downstreamOf } from '../../../shared/impact/downstream.ts';
import { type GraphReader, LineageGraph } from '../../../shared/impact/lineage-graph.ts';
import { mergeBase } from '../../../shared/sources/nessie/merge-base.ts';

type Link = { from: number; to: number; pairs: [string, string][] };

const end = (node: number) => ({ id: `${node}`, type: 'table', fqn: `t${node}` });

function catalogOf(linksFrom: (node: number) => Link[]) {
  const reads: string[] = [];
  const reader = {
    named: async () => ({}),
    async edgesOf({ id }: { id: string }) {
      reads.push(id);
      return linksFrom(Number(id)).map(({ from, to, pairs }) => {
        const columnsLineage = pairs.map(([a, b]) => ({ fromColumns: [`t${from}.${a}`], toColumn: `t${to}.${b}` }));
        return { from: end(from), to: end(to), details: { columnsLineage } };
      });
    },
  };
  return { reads, reader: reader as unknown as GraphReader };
}

it('finds what a plain closure finds, certain and possible, in any graph', async () => {
  const COLUMNS = ['a', 'b', 'c'];
  const column = fc.constantFrom(...COLUMNS);
  const link = fc.record({
    from: fc.nat(5),
    to: fc.nat(5),
    pairs: fc.array(fc.tuple(column, column), { maxLength: 3 }),
  });
  const graphs = fc.uniqueArray(link, { selector: ({ from, to }) => `${from} ${to}`, minLength: 6, maxLength: 16 });
  await fc.assert(
    fc.asyncProperty(graphs, async (links) => {
      const closure = (guessing: boolean) => {
        const found = new Set(['t0.a']);
        for (const name of found) {
          for (const { from, to, pairs } of links.filter((one) => name.startsWith(`t${one.from}.`))) {
            for (const [a, b] of pairs) if (name.endsWith(a) || name.endsWith('*')) found.add(`t${to}.${b}`);
            if (guessing && pairs.length === 0 && from !== to) found.add(`t${to}.*`);
          }
        }
        return [...found].filter((name) => !['t0.a', 't0.*'].includes(name)).sort();
      };
      const { reader } = catalogOf((node) => links.filter(({ from }) => from === node));
      const found = await downstreamOf(new LineageGraph(reader), end(0), 'a');
      const columns = found.flatMap(({ fqn, columns }) =>
        columns.map((one) => ({ ...one, name: `${fqn}.${one.name}` })),
      );
      const guessed = found.filter(({ fqn, unmappedFrom }) => fqn !== 't0' && unmappedFrom.length > 0);
      expect(columns.flatMap(({ name, certain }) => (certain ? [name] : [])).sort()).toEqual(closure(false));
      expect([...columns.map(({ name }) => name), ...guessed.map(({ fqn }) => `${fqn}.*`)].sort()).toEqual(
        closure(true),
      );
    }),
    { seed: 8, numRuns: 300 },
  );
});

const ladder = (last: number) => (from: number) =>
  [from + 1, from + 2].filter((to) => to <= last).map((to): Link => ({ from, to, pairs: [['a', 'a']] }));

it('reads each table once in a ladder of 10,000 diamonds', async () => {
  const { reader, reads } = catalogOf(ladder(10_000));
  const found = await downstreamOf(new LineageGraph(reader), end(0), 'a');
  expect([found.length, found.at(-1)?.distance, reads.length]).toEqual([10_000, 5000, 10_001]);
});

it('stops at its budget, and says so', async () => {
  const { reader, reads } = catalogOf(ladder(1000));
  const graph = new LineageGraph(reader, 20);
  await downstreamOf(graph, end(0), 'a');
  expect([reads.length, [...graph.gaps]]).toEqual([20, [expect.stringContaining('stopped after 20')]]);
});

it('finds a common ancestor that no other descends from, in any history with merges and equal times', async () => {
  const commit = fc.record({ picks: fc.array(fc.nat(), { minLength: 1, maxLength: 2 }), tick: fc.nat(1) });
  await fc.assert(
    fc.asyncProperty(fc.array(commit, { minLength: 8, maxLength: 25 }), async (drawn) => {
      let time = 1;
      const log = [{ hash: '0', time, parents: [] as string[] }];
      for (const { picks, tick } of drawn) {
        time += tick;
        const parents = picks.map((pick) => `${Math.max(0, log.length - 1 - (pick % 5))}`);
        log.push({ hash: `${log.length}`, time, parents });
      }
      const ancestry = (hash: string) => {
        const found = new Set([hash]);
        for (const one of found) for (const parent of log[Number(one)]?.parents ?? []) found.add(parent);
        return found;
      };
      const [one, other] = [`${log.length - 1}`, `${log.length - 2}`];
      const common = [...ancestry(one)].filter((hash) => ancestry(other).has(hash));
      const best = common.filter((hash) => !common.some((later) => later !== hash && ancestry(later).has(hash)));
      const nessie = { ancestors: async ({ hash }: { hash: string }) => log.filter((entry) => entry.hash === hash) };
      expect(best).toContain(await mergeBase(nessie, { name: 'a', hash: one }, { name: 'b', hash: other }));
    }),
    { seed: 8, numRuns: 300 },
  );
});
