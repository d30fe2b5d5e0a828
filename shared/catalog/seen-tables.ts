import { url } from './api.ts';
import type { CatalogReader } from './catalog.ts';
import type { Column, Edge, Entity } from './entities.ts';
import { joinFqn } from './fqn.ts';
import { visitTables } from './table-pages.ts';

/** For fewer tables, a call each costs the server less than a page. */
const FEWEST_WANTED = 5;

export interface ColumnName {
  name: string;
  children?: ColumnName[];
}

interface Seen {
  id: string;
  columns: ColumnName[];
  /** It had no test suite, which its first test case would have made. */
  isUntested: boolean;
}

/**
 * Live tables as one run of a function last saw them, by FQN. It saves look-ups, and never stands in for the read before
 * a patch. A table that it lacks may still exist.
 */
export class SeenTables {
  private readonly tables: Map<string, Seen> = new Map();

  get(fqn: string): Seen | undefined {
    return this.tables.get(fqn);
  }

  /** Reads a schema's tables in pages, where that is cheaper than asking for the `wanted` ones. */
  async list(catalog: Pick<CatalogReader, 'get'>, schema: string, wanted: number): Promise<void> {
    if (wanted < FEWEST_WANTED) return;
    await visitTables(catalog, url`&databaseSchema=${schema}&fields=columns,testSuite`, wanted, (tables) => {
      for (const table of tables)
        this.note(table.fullyQualifiedName, table, !(table as { testSuite?: unknown }).testSuite);
    });
  }

  /** Call it whenever the table has been read or written. */
  note(fqn: string, table: Entity | undefined, isUntested?: boolean): void {
    const last = this.tables.get(fqn);
    if (!table || table.deleted) this.tables.delete(fqn);
    else {
      isUntested ??= last?.id === table.id && last.isUntested;
      this.tables.set(fqn, { id: table.id, columns: namesOf(table.columns ?? []), isUntested });
    }
  }

  /** Whether both ends were seen with every column that the edge maps. */
  hasColumnsOf({ from, to, details: { columnsLineage = [] } }: Edge): boolean {
    const [sources, targets] = [from, to].map(({ id, fqn }) => {
      const table = this.tables.get(fqn);
      return table?.id === id ? new Set(fqnsOf(fqn, table.columns)) : undefined;
    });
    if (!sources || !targets) return false;
    return columnsLineage.every(
      ({ fromColumns = [], toColumn }) => targets.has(toColumn) && fromColumns.every((column) => sources.has(column)),
    );
  }
}

function namesOf(columns: Column[]): ColumnName[] {
  return columns.map(({ name, children }) => (children?.length ? { name, children: namesOf(children) } : { name }));
}

function fqnsOf(parent: string, columns: ColumnName[]): string[] {
  return columns.flatMap(({ name, children = [] }) => {
    const fqn = `${parent}.${joinFqn([name])}`;
    return [fqn, ...fqnsOf(fqn, children)];
  });
}
