export const protocol = (more: object = {}) => ({ protocol: { minReaderVersion: 1, minWriterVersion: 2, ...more } });

export const field = (name: string, type: unknown = 'long', physicalName?: string) => ({
  name,
  type,
  nullable: true,
  metadata: physicalName ? { 'delta.columnMapping.physicalName': physicalName } : {},
});

export const struct = (...fields: object[]) => ({ type: 'struct', fields });

export const metaData = (fields: object[] = [field('a')], more: object = {}) => ({
  metaData: {
    id: 'first',
    schemaString: JSON.stringify(struct(...fields)),
    partitionColumns: [],
    configuration: {},
    ...more,
  },
});

export const MAPPED = { configuration: { 'delta.columnMapping.mode': 'name' } };

/** A file of 100 bytes; `stats` is a row count, the statistics, or their very text. */
export function add(path: string, stats: number | object | string = 1, more: object = {}) {
  const text =
    typeof stats === 'string' ? stats : JSON.stringify(typeof stats === 'number' ? { numRecords: stats } : stats);
  return { add: { path, size: 100, dataChange: true, partitionValues: {}, stats: text, ...more } };
}

export const remove = (path: string, more: object = {}) => ({ remove: { path, dataChange: true, ...more } });

export const vector = (id: string, cardinality: number) => ({
  deletionVector: { storageType: 'u', pathOrInlineDv: id, offset: 1, sizeInBytes: 34, cardinality },
});

export const commitInfo = (operation: string, more: object = {}) => ({ commitInfo: { operation, ...more } });

export const zOrder = (...columns: string[]) =>
  commitInfo('OPTIMIZE', { operationParameters: { zOrderBy: JSON.stringify(columns) } });

export const CREATE = [protocol(), metaData()];
