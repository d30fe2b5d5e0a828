import { groupBy } from '../../util/collections.ts';

/** Groups nodes so that each comes after its parents. A cycle, which dbt refuses, would come last. */
export function levelsOf<Item>(nodes: ReadonlyMap<string, Item>, parentsOf: (item: Item) => string[]): Item[][] {
  const links = [...nodes].flatMap(([id, item]) =>
    parentsOf(item).flatMap((parent) => (nodes.has(parent) ? [{ id, parent }] : [])),
  );
  const children = groupBy(links, ({ parent }) => parent);
  const awaited = new Map([...groupBy(links, ({ id }) => id)].map(([id, own]) => [id, own.length]));
  const depths = new Map([...nodes.keys()].flatMap((id) => (awaited.has(id) ? [] : [[id, 0]])));
  // The map grows while it is walked, in order of depth.
  for (const [parent, depth] of depths) {
    for (const { id } of children.get(parent) ?? []) {
      awaited.set(id, (awaited.get(id) ?? 0) - 1);
      if (awaited.get(id) === 0) depths.set(id, depth + 1);
    }
  }
  const levels: Item[][] = [];
  const last = ([...depths.values()].at(-1) ?? -1) + 1;
  for (const [id, item] of nodes) {
    const depth = depths.get(id) ?? last;
    levels[depth] ??= [];
    levels[depth].push(item);
  }
  return levels;
}
