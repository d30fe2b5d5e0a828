import type { Dirent } from 'node:fs';
import { type FileHandle, open, readdir, realpath, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../util/errors.ts';
import { joinLocation, splitLocation } from './location.ts';
import { type ByteRange, type ListOptions, ObjectNotFound, type Storage, type StorageEntry } from './types.ts';

const PIECE_BYTES = 256 * 1024;
const DEFAULT_PAGE_SIZE = 256;
// ELOOP is a link that leads back to itself, and so to nothing.
const ABSENT_CODES = new Set(['ENOENT', 'ENOTDIR', 'ELOOP']);

export class DiskStorage implements Storage {
  async *list(folder: string, options: ListOptions = {}): AsyncIterable<StorageEntry> {
    const { after = '', foldersOnly = false, pageSize = DEFAULT_PAGE_SIZE } = options;
    const found = (await unlessAbsent(folder, (path) => readdir(path, { withFileTypes: true }))) ?? [];
    const matching = found.filter((entry) => entry.name > after && !(foldersOnly && entry.isFile()));
    for (let start = 0; start < matching.length; start += pageSize) {
      const page = await Promise.all(matching.slice(start, start + pageSize).map((entry) => describe(folder, entry)));
      for (const entry of page) {
        if (entry && !(foldersOnly && entry.kind === 'object')) yield entry;
      }
    }
  }

  read(location: string, range?: ByteRange): Promise<Buffer> {
    return buffer(this.stream(location, range));
  }

  async *stream(location: string, range?: ByteRange): AsyncIterable<Buffer> {
    let file: FileHandle | undefined;
    try {
      file = await open(pathOf(location));
      const { start, end } = range ?? { start: 0, end: (await file.stat()).size };
      for (let position = start; position < end; ) {
        const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, end - position));
        const { bytesRead } = await file.read(piece, 0, piece.length, position);
        if (bytesRead === 0) return;
        position += bytesRead;
        yield piece.subarray(0, bytesRead);
      }
    } catch (error) {
      throw isAbsent(error) ? new ObjectNotFound(location) : unreadable(location, error);
    } finally {
      await file?.close();
    }
  }

  async sizeOf(location: string): Promise<number> {
    const found = await unlessAbsent(location, (path) => stat(path));
    if (!found?.isFile()) throw new ObjectNotFound(location);
    return found.size;
  }

  async hasObjectsUnder(folder: string): Promise<boolean> {
    const entries = (await unlessAbsent(folder, (path) => readdir(path, { withFileTypes: true }))) ?? [];
    if (entries.some((entry) => !entry.isDirectory())) return true;
    for (const { name } of entries) {
      if (await this.hasObjectsUnder(joinLocation(folder, name))) return true;
    }
    return false;
  }

  realFolder(folder: string): Promise<string | undefined> {
    return unlessAbsent(folder, async (path) =>
      (await stat(path)).isDirectory() ? `file://${await realpath(path)}` : undefined,
    );
  }

  close(): void {}
}

async function describe(folder: string, entry: Dirent): Promise<StorageEntry | undefined> {
  const { name } = entry;
  if (entry.isDirectory()) return { kind: 'folder', name };
  return unlessAbsent(joinLocation(folder, name), async (path): Promise<StorageEntry | undefined> => {
    const found = await stat(path);
    if (found.isDirectory()) return { kind: 'folder', name, linksTo: `file://${await realpath(path)}` };
    if (!found.isFile()) return undefined;
    // A copy can keep the modification time, but not the change time.
    const tag = `${found.ino}-${found.mtimeMs}-${found.ctimeMs}`;
    return { kind: 'object', name, size: found.size, modifiedAt: Math.round(found.mtimeMs), tag };
  });
}

async function unlessAbsent<T>(location: string, look: (path: string) => Promise<T>): Promise<T | undefined> {
  try {
    return await look(pathOf(location));
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw unreadable(location, error);
  }
}

function pathOf(location: string): string {
  return `/${splitLocation(location).path}`;
}

function isAbsent(error: unknown): boolean {
  return ABSENT_CODES.has((error as NodeJS.ErrnoException).code ?? '');
}

function unreadable(location: string, cause: unknown): Error {
  return new Error(`Cannot read ${location}: ${messageOf(cause)}`, { cause });
}
