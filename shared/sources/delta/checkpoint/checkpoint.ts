import { decodePath } from '../../../storage/location.ts';
import type { Storage } from '../../../storage/storage.ts';
import { ObjectNotFound } from '../../../storage/types.ts';
import { collectState, noStateActions, parseAdd, type StateActions } from '../format/actions.ts';
import { viewOf } from '../format/bytes.ts';
import type { FileKeys } from '../format/file-keys.ts';
import { readActions } from '../format/json-lines.ts';
import { BrokenCheckpoint, InvalidLog } from '../format/limits.ts';
import type { CheckpointFiles, LogFile } from '../format/log-files.ts';
import { ParquetFile } from '../parquet/file.ts';
import type { Tally } from '../stats/tally.ts';
import { tallyParquetAdds } from './parquet-adds.ts';
import { collectParquetState } from './parquet-state.ts';

/** A checkpoint of any kind: classic, in parts, or V2 with sidecars. Whatever is wrong is a `BrokenCheckpoint`. */
export class Checkpoint {
  readonly #storage: Storage;
  readonly #parts: LogFile[];
  #state: Promise<StateActions> | undefined;
  /** Most checkpoints are one file, which then is opened once for both passes. */
  #lastOpened: ParquetFile | undefined;

  constructor(storage: Storage, { parts }: CheckpointFiles) {
    this.#storage = storage;
    this.#parts = parts;
  }

  state(): Promise<StateActions> {
    this.#state ??= this.#readState().catch(blameCheckpoint);
    return this.#state;
  }

  /** Tallies the checkpoint's files, except those that a later commit has added or removed. */
  tallyFiles(superseded: FileKeys, tally: Tally): Promise<void> {
    return this.#tallyFiles(superseded, tally).catch(blameCheckpoint);
  }

  async #readState(): Promise<StateActions> {
    const state = noStateActions();
    for (const { location, size } of this.#parts) {
      if (location.endsWith('.json')) {
        await readActions(location, this.#storage.stream(location), {
          skipFiles: true,
          visit: (action) => void collectState(action, state),
        });
      } else {
        await collectParquetState(await this.#open(location, size), state);
      }
    }
    const missing = (['protocol', 'metaData'] as const).find((kind) => !state[kind]);
    if (missing) throw new BrokenCheckpoint(`${this.#parts[0]?.location} has no ${missing} action`);
    return state;
  }

  async #tallyFiles(superseded: FileKeys, tally: Tally): Promise<void> {
    for (const { location, size } of this.#parts) {
      if (location.endsWith('.json')) await this.#tallyJsonAdds(location, superseded, tally);
      else await tallyParquetAdds(await this.#open(location, size), superseded, tally);
    }
    const { sidecars } = await this.state();
    for (const location of new Set(sidecars.map((path) => this.#sidecarLocation(path)))) {
      await tallyParquetAdds(await this.#open(location, await this.#storage.sizeOf(location)), superseded, tally);
    }
  }

  #tallyJsonAdds(location: string, superseded: FileKeys, tally: Tally): Promise<void> {
    return readActions(location, this.#storage.stream(location), {
      visit: (action): undefined => {
        if (action.add == null) return;
        const add = parseAdd(action.add);
        const path = Buffer.from(add.path);
        if (!superseded.has(viewOf(path), 0, path.length, add.vectorId)) tally.addAction(add);
      },
    });
  }

  /**
   * A sidecar must lie in the table's own `_sidecars`, so only its name counts. That keeps a copied table
   * readable, and keeps a log from sending us to any other place.
   */
  #sidecarLocation(path: string): string {
    const checkpoint = this.#parts[0]?.location ?? '';
    const name = decodePath(path).split('/').at(-1) ?? '';
    if (/^\.*$|\0/.test(name) || name.length > 255) throw new BrokenCheckpoint(`${checkpoint} names no valid sidecar`);
    return `${checkpoint.slice(0, checkpoint.lastIndexOf('/'))}/_sidecars/${name}`;
  }

  async #open(location: string, size: number): Promise<ParquetFile> {
    if (this.#lastOpened?.location !== location) {
      this.#lastOpened = await ParquetFile.open(this.#storage, location, size);
    }
    return this.#lastOpened;
  }
}

function blameCheckpoint(error: unknown): never {
  if (error instanceof ObjectNotFound) throw new BrokenCheckpoint(`Part of a checkpoint is missing: ${error.message}`);
  throw error instanceof InvalidLog ? new BrokenCheckpoint(error.message) : error;
}
