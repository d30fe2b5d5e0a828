import { add, commitInfo, field, MAPPED, metaData, protocol, remove, vector, zOrder } from './actions.ts';
import { MemoryLog } from './memory-log.ts';

type Cell = number | null;

export type Step =
  | { kind: 'append' | 'overwrite'; cells: Cell[]; partition: Cell; withStats: boolean }
  | { kind: 'removeFile' | 'deleteRow' | 'recomputeStats'; pick: number }
  | { kind: 'rename' | 'zOrder' | 'checkpoint' | 'cleanUp' | 'replace' | 'createAnew' };

interface DataFile {
  path: string;
  cells: Cell[];
  partition: Cell;
  withStats: boolean;
  /** The first rows are the deleted ones. */
  deleted: number;
}

/** A table that knows its rows, and writes a log of what happens to them. It shares no code with the reader. */
export class TableModel {
  readonly log = new MemoryLog();
  files: DataFile[] = [];
  version = -1;
  id = 0;
  columnName = 'v';
  isZOrdered = false;
  #serial = 0;
  #checkpointVersion = -1;

  constructor() {
    this.#commit(...this.#definition());
  }

  get liveCells(): Cell[] {
    return this.files.flatMap((file) => file.cells.slice(file.deleted));
  }

  get livePartitions(): Cell[] {
    return this.files.flatMap((file) => file.cells.slice(file.deleted).map(() => file.partition));
  }

  apply(step: Step): void {
    if ('cells' in step) {
      const removes = step.kind === 'overwrite' ? this.#removeAll() : [];
      const file = { ...step, path: `part ${this.#serial++}`, deleted: 0 };
      this.files.push(file);
      this.#commit(commitInfo('WRITE'), addOf(file), ...removes);
    } else if ('pick' in step) {
      const file = this.files[step.pick % this.files.length];
      if (file) this.#changeFile(step.kind, file);
    } else {
      this.#changeTable(step.kind);
    }
  }

  #changeFile(kind: Step['kind'], file: DataFile): void {
    const removal = removeOf(file);
    if (kind === 'recomputeStats') {
      file.withStats = true;
      this.#commit(addOf(file, false));
    } else if (kind === 'deleteRow' && file.deleted < file.cells.length) {
      file.deleted++;
      this.#commit(removal, addOf(file));
    } else {
      this.files = this.files.filter((other) => other !== file);
      this.#commit(removal);
    }
  }

  #changeTable(kind: Step['kind']): void {
    if (kind === 'rename') {
      this.columnName = `v${this.#serial++}`;
      this.#commit(...this.#definition());
    } else if (kind === 'zOrder') {
      this.isZOrdered = true;
      this.#commit(zOrder(this.columnName));
    } else if (kind === 'checkpoint') {
      this.#checkpointVersion = this.version;
      this.log.checkpoint(this.version, ...this.files.map((file) => addOf(file, false)), ...this.#definition());
    } else if (kind === 'cleanUp') {
      for (const name of this.log.names()) {
        if (Number.parseInt(name, 10) < this.#checkpointVersion) this.log.files.delete(name);
      }
    } else {
      this.#startOver(kind === 'createAnew');
    }
  }

  #startOver(withNewLog: boolean): void {
    const removes = this.#removeAll();
    this.id++;
    this.isZOrdered = false;
    if (withNewLog) {
      this.log.files.clear();
      this.version = -1;
      this.#checkpointVersion = -1;
    }
    this.#commit(...this.#definition(), ...(withNewLog ? [] : removes));
  }

  #removeAll(): object[] {
    return this.files.splice(0).map(removeOf);
  }

  #definition(): object[] {
    const fields = [field(this.columnName, 'long', 'col-v'), field('p', 'integer', 'col-p')];
    return [protocol(), metaData(fields, { ...MAPPED, id: `${this.id}`, partitionColumns: ['p'] })];
  }

  #commit(...actions: object[]): void {
    this.log.commit(++this.version, ...actions);
  }
}

const vectorOf = ({ path, deleted }: DataFile) => (deleted > 0 ? vector(`${path}-${deleted}`, deleted) : {});
const removeOf = (file: DataFile) => remove(encodeURI(file.path), vectorOf(file));

function addOf(file: DataFile, dataChange = true): object {
  const values = file.cells.filter((cell) => cell !== null);
  const stats = {
    numRecords: file.cells.length,
    minValues: values.length > 0 ? { 'col-v': Math.min(...values) } : {},
    maxValues: values.length > 0 ? { 'col-v': Math.max(...values) } : {},
    nullCount: { 'col-v': file.cells.length - values.length },
    tightBounds: file.deleted === 0,
  };
  const partitionValues = { 'col-p': file.partition === null ? null : `${file.partition}` };
  return add(encodeURI(file.path), file.withStats ? stats : '', { dataChange, partitionValues, ...vectorOf(file) });
}
