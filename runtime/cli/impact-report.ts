import type { BranchImpact } from '../../functions/impact/of-branch.ts';
import type { TableImpact } from '../../functions/impact/of-table.ts';
import type { ChangeImpact, Dependent, Owner } from '../../shared/impact/model.ts';
import { groupBy, uniqueBy } from '../../shared/util/collections.ts';
import type { Style } from './impact-styles.ts';
import { counted } from './output.ts';

export function tableReport({ table, column, owners, downstream }: TableImpact, style: Style): string[] {
  return [
    ...style.title(`${style.name(column ? `${table}.${column}` : table)} (${ownedBy(owners, style)})`),
    ...style.heading(downstream.length > 0 ? `Downstream: ${tally(downstream)}` : 'Nothing depends on it'),
    ...downstream.flatMap((dependent) => dependentLines(dependent, style)),
  ];
}

export function branchReport({ ref, into, base, verdict, changes, unchecked }: BranchImpact, style: Style): string[] {
  const { name, item } = style;
  const all = changes.flatMap(({ downstream }) => downstream);
  const affected = uniqueBy([...all.filter(({ certain }) => certain), ...all], ({ type, fqn }) => `${type} ${fqn}`);
  const outcome = {
    breaks: `${affected.some(({ certain }) => certain) ? 'breaks' : 'may break'} ${tally(affected)}`,
    unchecked: 'could not be checked in full',
    safe: 'breaks nothing',
  }[verdict];
  const [head, start] = [ref.hash, base].map((hash) => name(hash.slice(0, 12)));
  return [
    ...style.title(`Merging ${name(ref.name)} into ${name(into.name)} ${outcome}`),
    `Compared ${head} with the merge base ${start}.`,
    ...changes.flatMap((change) => [
      ...style.heading(describe(change, style)),
      ...(change.downstream.length === 0 ? [item('nothing depends on it', 0)] : []),
      ...change.downstream.flatMap((dependent) => dependentLines(dependent, style)),
    ]),
    ...(unchecked.length > 0 ? style.heading('Not checked') : []),
    ...unchecked.map(({ table, reason }) => item(`${name(table)}: ${name(reason)}`, 0)),
  ];
}

function describe({ change, table, column, from = '', to = '', replaced }: ChangeImpact, { name }: Style): string {
  const what = column === undefined ? `table ${name(table)}` : `column ${name(column)} of ${name(table)}`;
  const action = {
    drop: `Drops ${what}`,
    rename: `Renames ${what} to ${name(to)}`,
    retype: `Retypes ${what} from ${name(from)} to ${name(to)}`,
  }[change];
  return replaced ? `${action}, and another takes its name` : action;
}

function dependentLines({ type, fqn, certain, columns, unmappedFrom, owners }: Dependent, style: Style): string[] {
  const { name, item } = style;
  const named = (label: string, names: string[]): string[] =>
    names.length > 0 ? [item(`${label} ${names.map(name).join(', ')}`, 1)] : [];
  const those = (sure: boolean): string[] => columns.filter((one) => one.certain === sure).map((one) => one.name);
  return [
    item(`${certain ? '' : 'possibly '}${type} ${name(fqn)} (${ownedBy(owners, style)})`, 0),
    ...named('columns:', those(true)),
    ...named('possibly columns:', those(false)),
    ...named('no column mappings on the edge from', unmappedFrom),
  ];
}

function ownedBy(owners: Owner[] | undefined, { name }: Style): string {
  if (!owners) return 'owners unknown';
  return owners.map((owner) => `${owner.type} ${name(owner.name)}`).join(', ') || 'no owner';
}

function tally(dependents: Dependent[]): string {
  const kinds = [...groupBy(dependents, ({ type }) => type)].map(([type, { length }]) => counted(length, type));
  const possible = dependents.filter(({ certain }) => !certain).length;
  return kinds.join(', ') + (possible > 0 ? ` (${possible} only possibly)` : '');
}
