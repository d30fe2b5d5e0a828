import { collectionsIn, datesIn, membersIn } from './calls.ts';
import {
  asField,
  computedFrom,
  fieldOf,
  lookUp,
  type Origin,
  type Output,
  type Rows,
  type Scope,
  sourceNamed,
} from './scope.ts';
import type { Expression } from './tree.ts';
import { bodyOf, childrenOf, dottedName, isQuery, namesOf } from './tree.ts';

/** The callbacks that the steps of a trace share: recursion, schema look-ups, gaps and the work limit. */
export interface Tracer {
  rowsOf(query: Expression, scope: Scope): Rows;
  /** A stored table, by the parts of its name. */
  table(name: string[]): Rows;
  /** The fields of a struct, if they are known. */
  fieldsOf(origin: Origin): string[];
  /** Notes something that could not be followed. */
  gap(reason: string): void;
  /** Counts work, and throws once the trace exceeds its limit. */
  spend(steps: number): void;
}

/** The columns that an expression's value comes from. */
export function originsOf(node: unknown, scope: Scope, tracer: Tracer): Origin[] {
  const below = (child: unknown, inner = scope): Origin[] => originsOf(child, inner, tracer);
  tracer.spend(1);
  const name = dottedName(node);
  if (name) return originsOfName(name, scope, tracer);
  const dot = bodyOf(node, 'dot');
  if (dot) return fieldOf(below(dot.this), [dot.field.name]);
  const wrapper = bodyOf(node, 'paren') ?? bodyOf(node, 'annotated') ?? bodyOf(node, 'alias');
  if (wrapper) return below(wrapper.this);
  const subscript = bodyOf(node, 'subscript');
  if (subscript) {
    const key = bodyOf(subscript.index, 'literal');
    const field = key?.literal_type === 'string' ? [key.value] : [];
    return [...fieldOf(below(subscript.this), field), ...computedFrom(below(subscript.index))];
  }
  const collections = collectionsIn(node);
  if (collections) return collections.flatMap((collection) => below(collection));
  const members = membersIn(node);
  if (members) return members.flatMap(({ name, value }) => asField(below(value), name));

  const lambda = bodyOf(node, 'lambda');
  if (lambda) return computedFrom(below(lambda.body, withVariables(scope, namesOf(lambda.parameters))));
  const loop = bodyOf(node, 'comprehension');
  if (loop) {
    const inner = withVariables(scope, dottedName(loop.expression) ?? []);
    return computedFrom([...below(loop.iterator), ...below([loop.this, loop.condition], inner)]);
  }
  if (bodyOf(node, 'exists') || bodyOf(node, 'count')?.star) return [];
  const star = bodyOf(node, 'star');
  const rows = star ? starOf(star.table?.name, scope, tracer) : isQuery(node) && tracer.rowsOf(node, scope);
  if (rows) return computedFrom(rows.columns.flatMap(({ origins }) => origins));
  return computedFrom((datesIn(node) ?? childrenOf(node)).flatMap((child) => below(child)));
}

/** `*`, `source.*` or `struct.*`. */
export function starOf(qualifier: string | undefined, scope: Scope, tracer: Tracer): Rows {
  if (qualifier === undefined) {
    const open = scope.sources.filter((source) => source.others);
    return { columns: scope.columns, others: open.length > 1 ? [] : open[0]?.others };
  }
  const parts = qualifier.split('.');
  const source = sourceNamed(scope, parts);
  if (source) return source;
  const struct = lookUp(scope, parts) ?? [];
  const columns = struct.flatMap((origin) =>
    tracer.fieldsOf(origin).map((name): Output => ({ name, origins: fieldOf([origin], [name]) })),
  );
  return struct.length === 1 && columns.length > 0 ? { columns } : { columns: [], others: struct };
}

function originsOfName(name: string[], scope: Scope, tracer: Tracer): Origin[] {
  const origins = lookUp(scope, name);
  // A bare word that is no column may be a keyword, such as a unit of time.
  const mayBeColumn = name.length > 1 || scope.sources.some((source) => source.others);
  if (!origins && mayBeColumn) tracer.gap(`it is not known where ${name.join('.')} comes from`);
  tracer.spend(origins?.length ?? 0);
  return origins ?? [];
}

function withVariables(outer: Scope, names: string[]): Scope {
  return { ctes: outer.ctes, sources: [], columns: names.map((name) => ({ name, origins: [] })), outer };
}
