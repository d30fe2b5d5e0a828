import { NESSIE_REF_CHANGED } from '../../events/nessie.ts';
import { field, tableMetadata } from '../support/nessie-metadata.ts';
import type { Dice } from '../unit/lineage/histories.ts';
import {
  allBack,
  type Column,
  changeColumns,
  columnEdit,
  firstColumns,
  foreseeCurated,
  present,
} from './curated-columns.ts';
import type { Facts } from './facts.ts';
import type { BranchChange, ColumnEdit, Moment, Step } from './steps.ts';

const SCHEMA = 'nessie.site.iceberg';

interface Table {
  description: string;
  name: string;
  columns: Column[];
  /** The key of its metadata file. */
  file: string;
}

/** The tables of one branch on Nessie. They are renamed, swap names, and are dropped until a reset brings them back. */
export class IcebergTables {
  private readonly tables: Table[];
  /** The name of each when the workers were last idle, unless it has been renamed since. */
  private knownAs = new Map<Table, string>();
  private isDropped = false;
  private serial = 0;

  constructor(
    private readonly site: string,
    count: number,
  ) {
    this.tables = Array.from({ length: Math.ceil(count) }, (_, index) => {
      return { description: `Iceberg table ${index}`, name: `i${index}`, columns: firstColumns(), file: '' };
    });
  }

  create(): Step[] {
    return this.tables.map((table) => this.write(table));
  }

  noteIdle(): void {
    this.knownAs = new Map(this.tables.map((table) => [table, table.name]));
  }

  next(dice: Dice, moment: Moment): Step[] {
    if (this.isDropped) return [this.reset()];
    const [table, other] = dice.shuffled(this.tables) as [Table, Table];
    const [throwOf10, name, otherName] = [dice.below(10), table.name, other.name];
    if (throwOf10 < 2) return [{ ...this.rename(table, `i_${++this.serial}`), change: 'Nessie table renamed' }];
    if (throwOf10 < 4) {
      const steps = [this.rename(table, `aside_${++this.serial}`), this.rename(other, name)];
      return [...steps, { ...this.rename(table, otherName), change: 'Nessie tables swapped' }];
    }
    // To Lakeline, a table that is renamed and dropped between two polls was replaced by the next of its name.
    if (throwOf10 < 6 && moment.mayDrop && this.knownAs.get(table) === name) {
      this.isDropped = true;
      return [{ ...this.step({ remove: name }), change: 'Nessie table dropped' }];
    }
    const { columns, change } = changeColumns(table.columns, dice, { ...moment, at: ++this.serial });
    return [{ ...this.write(Object.assign(table, { columns })), change: `Nessie ${change}` }];
  }

  /** Brings back whatever is dropped, so that every edit can be counted. */
  end(): Step[] {
    const returns = this.isDropped ? [this.reset()] : [];
    return [...returns, ...this.tables.map((one) => this.write(Object.assign(one, { columns: allBack(one.columns) })))];
  }

  edit(dice: Dice, text: string): ColumnEdit {
    return columnEdit(dice, SCHEMA, dice.pick(this.tables).description, text);
  }

  foresee(truth: Facts, edits: ColumnEdit[]): void {
    for (const { name, description, columns } of this.tables) {
      foreseeCurated(truth, `${SCHEMA}.${name}`, description, columns, edits);
      truth.state(`${SCHEMA}.${name}`, 'rows', '', 0);
    }
  }

  private reset(): Step {
    this.isDropped = false;
    return { ...this.step({ undoes: true }), change: 'Nessie reset' };
  }

  private rename(table: Table, name: string): Step {
    const remove = table.name;
    this.knownAs.delete(table);
    return this.step({ remove, put: { ...Object.assign(table, { name }) } });
  }

  private write(table: Table): Step {
    const folder = `iceberg/${this.tables.indexOf(table)}`;
    const fields = present(table.columns).map(({ id, name, type }) => field(id, name, type));
    table.file = `${folder}/metadata/${++this.serial}.metadata.json`;
    const metadata = tableMetadata(`s3://${this.site}/${folder}`, { fields, comment: table.description });
    return { ...this.step({ put: { ...table } }), put: { [table.file]: metadata } };
  }

  private step(branch: BranchChange): Step {
    const body = {
      specversion: '1.0',
      id: `${++this.serial}`,
      source: '/campaign',
      type: NESSIE_REF_CHANGED,
      data: {},
    };
    return { kind: 'nessie', path: '/', body, branch };
  }
}
