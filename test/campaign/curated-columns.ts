import type { Dice } from '../unit/lineage/histories.ts';
import type { Facts } from './facts.ts';
import type { ColumnEdit } from './steps.ts';

/** The same in Delta and Iceberg, with the catalog's name for each. */
const TYPES = { long: 'BIGINT', string: 'STRING', double: 'DOUBLE', date: 'DATE', boolean: 'BOOLEAN' };
const TAGS = ['PII.Sensitive', 'PII.NonSensitive', 'PII.None'];

export interface Column {
  id: number;
  name: string;
  type: keyof typeof TYPES;
  isDropped?: boolean;
}

/** No two have one type, so the person and the oracle know a column without its name or Lakeline's help. */
export const firstColumns = (): Column[] =>
  (Object.keys(TYPES) as Column['type'][]).map((type, index) => ({ id: index + 1, name: `c${index + 1}`, type }));

export const present = (columns: Column[]): Column[] => columns.filter(({ isDropped }) => !isDropped);
export const allBack = (columns: Column[]): Column[] => columns.map(({ isDropped, ...column }) => column);

export function changeColumns(
  columns: Column[],
  dice: Dice,
  { at, mayDrop }: { at: number; mayDrop: boolean },
): { columns: Column[]; change: string } {
  const [one, other] = dice.shuffled(present(columns)) as [Column, Column];
  const hasDropped = present(columns).length < columns.length;
  const change = dice.pick([
    'column renamed',
    'columns swapped',
    ...(hasDropped ? ['column returned'] : mayDrop ? ['column dropped'] : []),
  ]);
  if (change === 'column returned') return { columns: allBack(columns), change };
  const changed = new Map<Column, Partial<Column>>();
  if (change === 'column renamed') changed.set(one, { name: `c${one.id}_${at}` });
  if (change === 'column dropped') changed.set(one, { isDropped: true });
  if (change === 'columns swapped') changed.set(one, { name: other.name }).set(other, { name: one.name });
  return { columns: columns.map((column) => ({ ...column, ...changed.get(column) })), change };
}

export function columnEdit(dice: Dice, schema: string, table: string, text: string): ColumnEdit {
  const { id, type } = dice.pick(firstColumns());
  return { what: 'column', schema, table, dataType: TYPES[type], text, tag: TAGS[id % TAGS.length] as string };
}

/** `table` is the description that the source gives it, whatever its name. */
export function foreseeCurated(truth: Facts, entity: string, table: string, columns: Column[], edits: ColumnEdit[]) {
  truth.state(entity, 'exists', '', 'table');
  truth.state(entity, 'description', '', table);
  truth.state(entity, 'columns', '', columns.map(({ name, type }) => `${name} ${TYPES[type]}`).join());
  for (const { name, type } of columns) {
    const last = edits.findLast((edit) => edit.table === table && edit.dataType === TYPES[type]);
    if (!last) continue;
    truth.stateAsPersons(entity, 'description', name, last.text);
    truth.stateAsPersons(entity, 'tag', `${name} ${last.tag}`, 'on');
  }
}
