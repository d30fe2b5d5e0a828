import * as z from 'zod';
import { isJsonObject } from '../../../../events/json.ts';
import { isCount, type JsonObject } from './json.ts';
import { InvalidLog } from './limits.ts';

const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? null);

const names = z
  .array(z.string())
  .nullish()
  .transform((list) => list ?? []);

const properties = z
  .record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]))
  .nullish()
  .transform((map) =>
    Object.fromEntries(
      Object.entries(map ?? {}).flatMap(([key, value]) => (value === null ? [] : [[key, `${value}`]])),
    ),
  );

export const metaDataSchema = z.object({
  id: z.string(),
  name: optionalText,
  description: optionalText,
  // Absent from some early commits, which is harmless once a later one has it.
  schemaString: optionalText,
  partitionColumns: names,
  configuration: properties,
});

export const protocolSchema = z.object({
  minReaderVersion: z.int(),
  minWriterVersion: z.int(),
  readerFeatures: names,
  writerFeatures: names,
});

const domainSchema = z.object({ domain: z.string(), configuration: optionalText, removed: z.boolean().nullish() });
const sidecarSchema = z.object({ path: z.string() });

export type MetaData = z.output<typeof metaDataSchema>;
export type Protocol = z.output<typeof protocolSchema>;

/** What a commit or checkpoint says about the table as a whole. */
export interface StateActions {
  metaData?: MetaData;
  protocol?: Protocol;
  /** The configuration of each clustering domain; null once removed. */
  clustering: Map<string, string | null>;
  sidecars: string[];
}

/** An `add` or `remove` from a JSON file. */
export interface FileAction {
  path: string;
  /** With the path, the file's key. Empty without a deletion vector. */
  vectorId: string;
  deletedRows: number;
  dataChange: boolean;
}

export interface AddAction extends FileAction {
  size: number;
  stats: string | undefined;
  partitionValues: JsonObject;
}

/** Newest spelling first. */
export const CLUSTERING_DOMAINS = ['delta.clustering', 'delta.liquid'];

export function noStateActions(): StateActions {
  return { clustering: new Map(), sidecars: [] };
}

/** Notes a line or row in `state`, if it is about the table as a whole. */
export function collectState(action: JsonObject, state: StateActions): void {
  if (action.metaData != null) state.metaData = check(metaDataSchema, 'metaData', action);
  if (action.protocol != null) state.protocol = check(protocolSchema, 'protocol', action);
  if (action.sidecar != null) state.sidecars.push(check(sidecarSchema, 'sidecar', action).path);
  if (action.domainMetadata != null) {
    const { domain, configuration, removed } = check(domainSchema, 'domainMetadata', action);
    if (CLUSTERING_DOMAINS.includes(domain)) state.clustering.set(domain, removed ? null : configuration);
  }
}

// Not parsed with zod, since file actions come by the million.
export function parseAdd(add: unknown): AddAction {
  const { path, vectorId, deletedRows, dataChange } = parseFileAction(add);
  const { size, stats, partitionValues } = add as JsonObject;
  if (!isCount(size)) throw new InvalidLog('an add action has no valid size');
  return {
    path,
    vectorId,
    deletedRows,
    dataChange,
    size,
    stats: typeof stats === 'string' ? stats : undefined,
    partitionValues: isJsonObject(partitionValues) ? partitionValues : {},
  };
}

export function parseFileAction(action: unknown): FileAction {
  if (!isJsonObject(action) || typeof action.path !== 'string') throw new InvalidLog('a file action has no path');
  const { path, deletionVector: vector } = action;
  const dataChange = action.dataChange === true;
  if (vector == null) return { path, vectorId: '', deletedRows: 0, dataChange };
  const { storageType, pathOrInlineDv, offset, cardinality } = isJsonObject(vector) ? vector : ({} as JsonObject);
  if (typeof storageType !== 'string' || typeof pathOrInlineDv !== 'string' || !isCount(cardinality)) {
    throw new InvalidLog('a deletionVector lacks its storageType, pathOrInlineDv or cardinality');
  }
  return { path, vectorId: vectorIdOf(storageType, pathOrInlineDv, offset), deletedRows: cardinality, dataChange };
}

export function vectorIdOf(storageType: string, pathOrInlineDv: string, offset: unknown): string {
  // Old delta-rs checkpoints hold a vector of empty values where there is none.
  if (storageType === '') return '';
  return `${storageType}${pathOrInlineDv}${isCount(offset) ? `@${offset}` : ''}`;
}

function check<T>(schema: z.ZodType<T>, kind: string, action: JsonObject): T {
  const result = schema.safeParse(action[kind]);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new InvalidLog(`${[kind, ...(issue?.path ?? [])].join('.')} is invalid (${issue?.message})`);
}
