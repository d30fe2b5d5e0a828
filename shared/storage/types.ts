export interface StoredObject {
  kind: 'object';
  name: string;
  size: number;
  /** Epoch ms. */
  modifiedAt: number;
  /** Changes whenever the object is written with other content. */
  tag: string;
}

export interface StoredFolder {
  kind: 'folder';
  name: string;
  /** Set for a symbolic link: the location that it leads to. */
  linksTo?: string;
}

export type StorageEntry = StoredObject | StoredFolder;

export interface ListOptions {
  /** Leave out names that sort at or before this one. */
  after?: string;
  /** Leave out objects, which spares a local disk one `stat` for each. */
  foldersOnly?: boolean;
  /** How many names to ask for at once. Small suits a caller that stops early. */
  pageSize?: number;
}

/** From `start` up to, but not including, `end`. */
export interface ByteRange {
  start: number;
  end: number;
}

/** Read-only access to canonical locations. Every error names the location and the cause. */
export interface Storage {
  /** What is directly in a folder, in no set order. A folder that does not exist is empty; a missing bucket throws. */
  list(folder: string, options?: ListOptions): AsyncIterable<StorageEntry>;
  /** Throws `ObjectNotFound` when the object is gone. */
  read(location: string, range?: ByteRange): Promise<Buffer>;
  /** As `read`, in pieces. Stopping early releases the file or connection. */
  stream(location: string, range?: ByteRange): AsyncIterable<Buffer>;
  /** The size in bytes. Throws `ObjectNotFound` when the object is gone. */
  sizeOf(location: string): Promise<number>;
  /** Whether any object lies under a folder, at any depth. */
  hasObjectsUnder(folder: string): Promise<boolean>;
  /** A folder's location with symbolic links followed; undefined when there is no such folder. */
  realFolder(folder: string): Promise<string | undefined>;
  close(): void;
}

export interface StorageOptions {
  endpoint?: string | undefined;
  region?: string | undefined;
}

/** The store answered, and has no such object. A missing bucket, a refusal or an outage is never this. */
export class ObjectNotFound extends Error {
  override readonly name: string = 'ObjectNotFound';
  readonly location: string;

  constructor(location: string) {
    super(`${location} does not exist`);
    this.location = location;
  }
}
