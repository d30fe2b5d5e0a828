import type { CommitContents } from './commit.ts';
import type { MetaData } from './format/actions.ts';
import { InvalidLog } from './format/limits.ts';
import { TableSchema } from './format/schema.ts';

/**
 * Finds the newest Z-order on a walk from the newest commit back.
 * A commit names columns as they were called then, so the walk goes on until it knows the schema of that time.
 */
export class ZOrderSearch {
  readonly #newest: MetaData;
  #names: string[] = [];
  /** In force at the point that the walk has reached, if known. */
  #metaData: MetaData | undefined;
  #changedAt = Number.POSITIVE_INFINITY;

  constructor(newest: MetaData) {
    this.#newest = newest;
    this.#metaData = newest;
  }

  get isDone(): boolean {
    return this.#names.length > 0 && this.#metaData !== undefined;
  }

  /** Set when the Z-order is found but its schema is not: the schema needed is the one just before this version. */
  get needsSchemaBefore(): number | undefined {
    return this.#names.length > 0 && !this.#metaData ? this.#changedAt : undefined;
  }

  passCommit({ commit, state, zOrderBy }: CommitContents): void {
    this.passSnapshot(state.metaData, zOrderBy);
    if (state.metaData && this.#names.length === 0) {
      this.#metaData = undefined;
      this.#changedAt = commit.version;
    }
  }

  /** Takes in what a checkpoint, or an earlier read, knew at the point that the walk has reached. */
  passSnapshot(metaData: MetaData | undefined, zOrderBy: string[] = []): void {
    this.#metaData ??= metaData;
    if (this.#names.length === 0) this.#names = zOrderBy;
  }

  /** For a walk that found nothing: the Z-order as last known, under the schema of that read. */
  fallBackOn(metaData: MetaData, zOrderBy: string[]): void {
    if (this.#names.length > 0) return;
    this.#names = zOrderBy;
    this.#metaData = metaData;
  }

  /** The Z-order columns under their current names, without those that have been dropped. */
  columns(): string[] {
    const metaData = this.#metaData ?? this.#newest;
    if (this.#names.length === 0 || metaData.id !== this.#newest.id) return [];
    const now = new TableSchema(this.#newest);
    const then = schemaIfReadable(metaData) ?? now;
    return this.#names.flatMap((name) => now.logicalName(then.physicalPath(name) ?? []) ?? []);
  }
}

function schemaIfReadable(metaData: MetaData): TableSchema | undefined {
  try {
    return new TableSchema(metaData);
  } catch (error) {
    if (error instanceof InvalidLog) return undefined;
    throw error;
  }
}
