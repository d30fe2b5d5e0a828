import type { Known } from './known.ts';

/** Groups nodes so that each comes after its parents. A cycle, which dbt refuses, would come last. */
export function levelsOf(nodes: ReadonlyMap<string, Known>): Known[][] {
  const waiting = new Map(nodes);
  const levels: Known[][] = [];
  while (waiting.size > 0) {
    const ready = [...waiting.values()].filter(({ node }) => !node.parents.some((id) => waiting.has(id)));
    const level = ready.length > 0 ? ready : [...waiting.values()];
    for (const { node } of level) waiting.delete(node.id);
    levels.push(level);
  }
  return levels;
}
