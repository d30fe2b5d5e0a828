import type { SchemaElement } from 'hyparquet';

/** A column as Parquet stores it: one primitive at the end of a path of groups. */
export interface Leaf {
  /** Its place among the column chunks of each row group. */
  position: number;
  path: string[];
  element: SchemaElement;
  /** The definition level at which the value is not null. */
  maxDefinition: number;
  maxRepetition: number;
  /** The definition level at which the nearest list or map has an entry; 0 outside any. */
  entryDefinition: number;
}

type Levels = Omit<Leaf, 'position' | 'element'>;

/** Levels are kept in one byte each. */
const MAX_DEPTH = 255;

export function leavesOf(schema: SchemaElement[]): Leaf[] {
  const leaves: Leaf[] = [];
  let next = 1;

  function addChildren(count: number, parent: Levels): void {
    if (parent.path.length >= MAX_DEPTH) throw new Error(`its schema nests more than ${MAX_DEPTH} levels deep`);
    for (let child = 0; child < count; child++) {
      const element = schema[next++];
      if (!element) throw new Error('its schema is cut short');
      const isRepeated = element.repetition_type === 'REPEATED';
      const maxDefinition = parent.maxDefinition + (element.repetition_type === 'REQUIRED' ? 0 : 1);
      const levels = {
        path: [...parent.path, element.name],
        maxDefinition,
        maxRepetition: parent.maxRepetition + (isRepeated ? 1 : 0),
        entryDefinition: isRepeated ? maxDefinition : parent.entryDefinition,
      };
      if (element.num_children) addChildren(element.num_children, levels);
      else if (element.type) leaves.push({ position: leaves.length, element, ...levels });
    }
  }

  addChildren(schema[0]?.num_children ?? 0, { path: [], maxDefinition: 0, maxRepetition: 0, entryDefinition: 0 });
  return leaves;
}
