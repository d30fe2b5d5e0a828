import { InvalidInput } from '../../events/errors.ts';
import { DiskStorage } from './disk.ts';
import { splitLocation } from './location.ts';
import { S3Storage } from './s3.ts';
import type { Storage, StorageOptions } from './types.ts';

export type { ByteRange, ListOptions, Storage, StorageEntry, StorageOptions, StoredObject } from './types.ts';

/** Storage for `file://` and `s3://` locations. Nothing is loaded or connected until first use. */
export function openStorage(options: StorageOptions = {}): Storage {
  const disk = new DiskStorage();
  const s3 = new S3Storage(options);

  function storeOf(location: string): Storage {
    const { scheme } = splitLocation(location);
    if (scheme === 'file') return disk;
    if (scheme === 's3') return s3;
    throw new InvalidInput(`Cannot read ${location}: only file:// and s3:// are supported`);
  }

  return {
    list: (folder, listOptions) => storeOf(folder).list(folder, listOptions),
    read: async (location, range) => storeOf(location).read(location, range),
    stream: (location, range) => storeOf(location).stream(location, range),
    sizeOf: async (location) => storeOf(location).sizeOf(location),
    hasObjectsUnder: async (folder) => storeOf(folder).hasObjectsUnder(folder),
    realFolder: async (folder) => storeOf(folder).realFolder(folder),
    close: () => s3.close(),
  };
}
