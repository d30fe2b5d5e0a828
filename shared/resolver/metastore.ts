import { SettingsError } from '../errors.ts';

export interface MetastoreTable {
  database: string;
  table: string;
  /** `s3://bucket/plain key`, `file:///plain/path` or `hdfs://host:port/path`, with no trailing slash. A view has none. */
  location?: string;
}

/** Read-only look-ups in the Hive Metastore's own database. A failure throws: an empty answer means "not there". */
export interface Metastore {
  tablesAt(location: string): Promise<MetastoreTable[]>;
  tableNamed(database: string, table: string): Promise<MetastoreTable | undefined>;
  close(): Promise<void>;
}

export function openMetastore(_url: string): Metastore {
  throw new SettingsError('The metastore database is not supported yet');
}
