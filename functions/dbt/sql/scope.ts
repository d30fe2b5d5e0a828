import { uniqueBy } from '../../../shared/util/collections.ts';
import { sameName } from './tree.ts';

/** A column, or a field of one, that a value comes from. */
export interface Origin {
  table: string;
  path: string[];
  /** The value is that column or one of its elements, so a field of the value is a field of the column. */
  isItself: boolean;
  /** Set when the value is a struct that the query built: this origin feeds only that field of the struct. */
  field?: string[];
}

export interface Output {
  name: string | undefined;
  origins: Origin[];
}

/** The columns of a table or a query. */
export interface Rows {
  columns: Output[];
  /** Set when there are further columns with unknown names. Such a column is a field of these origins. */
  others?: Origin[];
}

/** An item of a FROM clause. */
export interface Source extends Rows {
  /** Its alias, or the parts of its name. */
  name: string[];
}

export interface Scope {
  ctes: ReadonlyMap<string, Rows>;
  sources: Source[];
  /** The columns that an unqualified name can mean, by precedence. A USING column appears once. */
  columns: Output[];
  outer?: Scope;
}

export function distinct(origins: Origin[]): Origin[] {
  return origins.length < 2 ? origins : uniqueBy(origins, (origin) => JSON.stringify(origin));
}

export function computedFrom(origins: Origin[]): Origin[] {
  return distinct(origins.map(({ table, path }) => ({ table, path, isItself: false })));
}

export function asField(origins: Origin[], name: string | undefined): Origin[] {
  if (name === undefined) return computedFrom(origins);
  return origins.map((origin) => ({ ...origin, field: [name, ...(origin.field ?? [])] }));
}

export function fieldOf(origins: Origin[], path: string[]): Origin[] {
  return origins.flatMap(({ field = [], ...origin }): Origin[] => {
    if (path.slice(0, field.length).some((name, index) => !sameName(name, field[index]))) return [];
    if (field.length > path.length) return [{ ...origin, field: field.slice(path.length) }];
    return [origin.isItself ? { ...origin, path: [...origin.path, ...path.slice(field.length)] } : origin];
  });
}

export function outputNamed(columns: Output[], name: string | undefined): Output | undefined {
  return columns.find((column) => column.name === name) ?? columns.find((column) => sameName(column.name, name));
}

export function sourceNamed(scope: Scope, name: string[]): Source | undefined {
  return scope.sources.find((source) =>
    name.every((part, index) => sameName(part, source.name.at(index - name.length))),
  );
}

/** Resolves `a.b.c` as a source's column, or else as a column's field. Undefined if nothing matches. */
export function lookUp(scope: Scope, parts: string[]): Origin[] | undefined {
  return known(scope, parts) ?? guessed(scope, parts);
}

function known(scope: Scope, parts: string[]): Origin[] | undefined {
  for (let length = parts.length - 1; length > 0; length--) {
    const source = sourceNamed(scope, parts.slice(0, length));
    const column = source && outputNamed(source.columns, parts[length]);
    if (column) return fieldOf(column.origins, parts.slice(length + 1));
    if (source?.others) return fieldOf(source.others, parts.slice(length));
  }
  const column = outputNamed(scope.columns, parts[0]);
  if (column) return fieldOf(column.origins, parts.slice(1));
  const row = parts.length === 1 ? sourceNamed(scope, parts) : undefined;
  if (row && !row.others) return computedFrom(row.columns.flatMap(({ origins }) => origins));
  return scope.outer && known(scope.outer, parts);
}

/** Assigns an unknown name to the source that has unknown columns, if there is exactly one such source. */
function guessed(scope: Scope, parts: string[]): Origin[] | undefined {
  const [only, rival] = scope.sources.filter((source) => source.others);
  if (only?.others) return rival ? undefined : fieldOf(only.others, parts);
  return scope.outer && guessed(scope.outer, parts);
}

/** Column aliases go by position. */
export function renamed<Shape extends Rows>(rows: Shape, names: string[]): Shape {
  const named = names.map((name, index) => ({ name, origins: rows.columns[index]?.origins ?? [] }));
  return { ...rows, columns: [...named, ...rows.columns.slice(names.length)] };
}
