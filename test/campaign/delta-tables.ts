import { commitName, type Field, field, struct } from '../support/delta-log.ts';
import { commitNotification } from '../support/minio-notification.ts';
import type { Dice } from '../unit/lineage/histories.ts';
import type { Facts } from './facts.ts';
import { inMetastore, type Step } from './steps.ts';

/** Delta's names for types, and the catalog's. */
const TYPES: Record<string, string> = { integer: 'INT', long: 'BIGINT', double: 'DOUBLE', string: 'STRING' };
const MOST_COLUMNS = 8;

/** A Delta table's life. An evolving one renames, retypes, adds and drops columns; any other is dropped and made again. */
export class DeltaTable {
  readonly name: string;
  readonly key: string;
  private columns: { name: string; type: string; id: number }[] = [];
  private version = -1;
  private rows = 0;
  private serial = 3;
  private lives = 0;

  constructor(
    private readonly site: string,
    private readonly index: number,
    readonly evolves: boolean,
  ) {
    this.name = `raw.t${index}`;
    this.key = `raw.db/t${index}`;
  }

  get isLive(): boolean {
    return this.version >= 0;
  }

  get label(): string {
    return this.columns[2]?.name ?? '';
  }

  next(dice: Dice, at: number, mayDrop = true): Step {
    if (!this.isLive) return this.create(at);
    if (!this.evolves && dice.oneIn(6) && mayDrop) return this.drop();
    if (dice.oneIn(3)) return this.alter(dice, at);
    const numRecords = 1 + dice.below(1000);
    this.rows += numRecords;
    const stats = JSON.stringify({ numRecords, nullCount: { id: 0 } });
    const add = {
      path: `${at}.parquet`,
      partitionValues: {},
      size: 100,
      modificationTime: at,
      dataChange: true,
      stats,
    };
    return this.commit(at, 'WRITE', [{ add }], { operationMetrics: { numOutputRows: `${numRecords}` } });
  }

  foresee(truth: Facts): void {
    if (!this.isLive) return;
    const entity = inMetastore(this.name);
    truth.state(entity, 'exists', '', 'table');
    truth.state(entity, 'columns', '', this.columns.map(({ name, type }) => `${name} ${TYPES[type]}`).join());
    truth.state(entity, 'description', '', this.description);
    truth.state(entity, 'version', '', this.version);
    truth.state(entity, 'rows', '', this.rows);
  }

  private get description(): string {
    return `Life ${this.lives}, change ${this.serial}`;
  }

  private create(at: number): Step {
    this.lives++;
    this.rows = 0;
    this.columns = [
      { name: 'id', type: 'long', id: 1 },
      { name: 'qty', type: 'integer', id: 2 },
      { name: 'label', type: 'string', id: 3 },
    ];
    const [minReaderVersion, minWriterVersion] = this.evolves ? [2, 5] : [1, 2];
    return this.commit(at, 'CREATE TABLE', [{ protocol: { minReaderVersion, minWriterVersion } }, this.metaData()]);
  }

  private alter(dice: Dice, at: number): Step {
    const id = ++this.serial;
    const change = dice.pick(this.evolves ? ['rename', 'retype', 'add', 'drop'] : ['retype', 'add']);
    const changed = (index: number, to: object) => Object.assign(this.columns[index] as object, to);
    if (change === 'rename') changed(2, { name: `label_${id}` });
    if (change === 'retype') changed(1, { type: dice.pick(['integer', 'long', 'double']) });
    if (change === 'add' && this.columns.length < MOST_COLUMNS)
      this.columns.push({ name: `c${id}`, type: 'string', id });
    if (change === 'drop') this.columns.splice(3, 1);
    return this.commit(at, 'ALTER TABLE', [this.metaData()]);
  }

  private drop(): Step {
    const remove = Array.from({ length: this.version + 1 }, (_, version) => this.logKey(version));
    this.version = -1;
    return { ...this.notification(0, 's3:ObjectRemoved:Delete'), remove };
  }

  private commit(timestamp: number, operation: string, actions: object[], info: object = {}): Step {
    const lines = [{ commitInfo: { timestamp, operation, ...info } }, ...actions];
    const put = { [this.logKey(++this.version)]: lines.map((line) => `${JSON.stringify(line)}\n`).join('') };
    return { ...this.notification(this.version), put };
  }

  private notification(version: number, event?: string): Step {
    return { kind: 'delta', path: '/s3', body: commitNotification(`s3://${this.site}/${this.key}`, version, event) };
  }

  private logKey(version: number): string {
    return `${this.key}/_delta_log/${commitName(version)}`;
  }

  private metaData(): object {
    const fields: Field[] = this.columns.map(({ name, type, id }) => field(name, type, this.evolves ? { id } : {}));
    return {
      metaData: {
        id: `table-${this.index}-life-${this.lives}`,
        description: this.description,
        format: { provider: 'parquet', options: {} },
        schemaString: JSON.stringify(struct(...fields)),
        partitionColumns: [],
        configuration: this.evolves ? { 'delta.columnMapping.mode': 'name' } : {},
      },
    };
  }
}
