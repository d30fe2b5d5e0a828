import { bodyOf, dottedName, type Expression } from './tree.ts';

/** Functions that turn the elements of a collection into rows. */
const GENERATORS = /^(unnest|(explode|posexplode|inline)(_outer)?)$/i;
/** With three arguments, these start with a unit of time, which the parser takes for a column. */
const TAKES_UNIT = /^(date|timestamp)(diff|add)$/i;

/** The arguments of `explode`, `unnest` and the like; undefined for any other expression. */
export function collectionsIn(node: unknown): Expression[] | undefined {
  const unnest = bodyOf(node, 'unnest');
  if (unnest) return [unnest.this, ...(unnest.expressions ?? [])];
  const explode = bodyOf(node, 'explode') ?? bodyOf(node, 'explode_outer');
  return explode ? [explode.this] : argumentsOf(node, GENERATORS);
}

/** The fields of a struct that the query builds. */
export function membersIn(node: unknown): { name: string | undefined; value: unknown }[] | undefined {
  const pairs = argumentsOf(node, /^named_struct$/i);
  if (pairs) {
    return pairs.flatMap((value, index) =>
      index % 2 === 1 ? [{ name: bodyOf(pairs[index - 1], 'literal')?.value.toString(), value }] : [],
    );
  }
  return argumentsOf(node, /^struct$/i)?.map((value) => ({
    name: bodyOf(value, 'alias')?.alias.name ?? dottedName(value)?.at(-1),
    value,
  }));
}

/** The arguments of `dateadd`, `datediff` and the like, without the leading unit of time. */
export function datesIn(node: unknown): Expression[] | undefined {
  const all = argumentsOf(node, TAKES_UNIT);
  return all?.length === 3 ? all.slice(1) : undefined;
}

/** The arguments that feed column `index` of a generator: the whole call, unless they can be told apart. */
export function feeding(call: unknown, index: number, columns: number): unknown {
  const stacked = argumentsOf(call, /^stack$/i)?.slice(1);
  if (stacked) return stacked.filter((_, position) => position % columns === index);
  // `unnest(a, b) as t(x, y)` walks two arrays in step.
  const collections = collectionsIn(call) ?? [];
  return (collections.length > 1 && collections[index]) || call;
}

function argumentsOf(node: unknown, names: RegExp): Expression[] | undefined {
  const call = bodyOf(node, 'function');
  return call && names.test(call.name) ? call.args : undefined;
}
