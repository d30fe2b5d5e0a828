import * as z from 'zod';
import type { SourceField, SourceType } from '../../catalog/columns/source-column.ts';

export type IcebergType =
  | string
  | { type: 'struct'; fields: IcebergField[] }
  | { type: 'list'; element: IcebergType }
  | { type: 'map'; key: IcebergType; value: IcebergType };

export interface IcebergField {
  id: number;
  name: string;
  required: boolean;
  type: IcebergType;
  doc?: string | null;
}

const icebergType: z.ZodType<IcebergType> = z.lazy(() =>
  z.union([
    z.string(),
    z.object({ type: z.literal('struct'), fields: z.array(field) }),
    z.object({ type: z.literal('list'), element: icebergType }),
    z.object({ type: z.literal('map'), key: icebergType, value: icebergType }),
  ]),
);

const field: z.ZodType<IcebergField> = z.object({
  id: z.int(),
  name: z.string(),
  required: z.boolean(),
  type: icebergType,
  doc: z.string().nullish(),
});

export const icebergSchema = z.object({
  'schema-id': z.int().default(0),
  'identifier-field-ids': z.array(z.int()).nullish(),
  fields: z.array(field),
});

/** A file may hold thousands of earlier schemas, so only the one in use is checked. */
export const listedSchema = z.looseObject({ 'schema-id': z.int().default(0) });

export function sourceFields(fields: IcebergField[], { withIds }: { withIds: boolean }): SourceField[] {
  const typeOf = (type: IcebergType): SourceType => {
    if (typeof type === 'string') return { kind: 'scalar', text: plainSpelling(type) };
    if (type.type === 'struct') return { kind: 'struct', fields: sourceFields(type.fields, { withIds }) };
    if (type.type === 'list') return { kind: 'array', element: typeOf(type.element) };
    return { kind: 'map', key: typeOf(type.key), value: typeOf(type.value) };
  };
  return fields.map(({ id, name, required, type, doc }) => ({
    name,
    type: typeOf(type),
    id: withIds ? String(id) : undefined,
    required,
    description: doc?.trim() ? doc : undefined,
  }));
}

/** The path of names to each field, by its id. Partitions, sort orders and keys cannot reach into a list or map. */
export function fieldPaths(fields: IcebergField[], parent: string[] = []): Map<number, string[]> {
  return new Map(
    fields.flatMap(({ id, name, type }): [number, string[]][] => {
      const path = [...parent, name];
      return [[id, path], ...(typeof type !== 'string' && type.type === 'struct' ? fieldPaths(type.fields, path) : [])];
    }),
  );
}

function plainSpelling(type: string): string {
  return type.replace(/^fixed\[\s*(\d+)\s*\]$/i, 'binary($1)');
}
