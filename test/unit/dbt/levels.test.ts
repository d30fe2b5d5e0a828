import { expect, it, vi } from 'vitest';
import { levelsOf } from '../../../shared/sources/dbt/levels.ts';

const levels = (parents: Record<string, string[]>) =>
  levelsOf(new Map(Object.keys(parents).map((id) => [id, id])), (id) => parents[id]);

it('puts each node after its deepest parent, and a cycle with what follows it last', () => {
  const parents = { d: ['a', 'c', 'c'], c: ['b'], x: ['y'], y: ['x'], z: ['x'], b: ['a', 'elsewhere'], a: [], e: [] };
  expect(levels(parents)).toEqual([['a', 'e'], ['b'], ['c'], ['d'], ['x', 'y', 'z']]);
  expect(levels({})).toEqual([]);
});

it("asks for each node's parents once, however long the chain", () => {
  const chain = new Map(Array.from({ length: 2000 }, (_, index) => [`${index}`, index]));
  const parentsOf = vi.fn((index) => [`${index - 1}`]);
  expect(levelsOf(chain, parentsOf)).toHaveLength(2000);
  expect(parentsOf).toHaveBeenCalledTimes(2000);
});
