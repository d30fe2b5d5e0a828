import { pMapIterable } from 'p-map';
import type { Storage } from '../../storage/storage.ts';
import type { Pieces } from './format/json-lines.ts';
import { MIB } from './format/limits.ts';
import type { LogFile } from './format/log-files.ts';

export interface OpenCommit {
  file: LogFile;
  /** Whether the file is too large to keep in memory, and so is read as it is parsed. */
  isStreamed: boolean;
  /** If the file cannot be read, iterating this throws; `open` does not. */
  pieces: Pieces;
}

const SMALL_COMMIT_BYTES = MIB;
const KEPT_BYTES = 16 * MIB;
const READ_AHEAD = 8;

/** The commit files of one read. Small ones are fetched ahead, and kept for a second pass while there is room. */
export class CommitStore {
  readonly #storage: Storage;
  readonly #kept = new Map<number, Buffer>();
  #keptBytes = 0;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  /** In the order given. */
  open(files: LogFile[]): AsyncIterable<OpenCommit> {
    return pMapIterable(files, (file) => this.#open(file), { concurrency: READ_AHEAD });
  }

  async #open(file: LogFile): Promise<OpenCommit> {
    if (file.size > SMALL_COMMIT_BYTES) return { file, isStreamed: true, pieces: this.#storage.stream(file.location) };
    const pieces = await this.#read(file).then((bytes) => [bytes], failOnReading);
    return { file, isStreamed: false, pieces };
  }

  async #read({ version, location }: LogFile): Promise<Buffer> {
    const kept = this.#kept.get(version);
    if (kept) return kept;
    const bytes = await this.#storage.read(location);
    if (this.#keptBytes + bytes.length <= KEPT_BYTES) {
      this.#kept.set(version, bytes);
      this.#keptBytes += bytes.length;
    }
    return bytes;
  }
}

function failOnReading(error: unknown): Pieces {
  return {
    [Symbol.iterator](): never {
      throw error;
    },
  };
}
