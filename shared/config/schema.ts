import * as z from 'zod';
import { s3Location } from '../../events/sweep.ts';
import { splitFqn } from '../catalog/fqn.ts';
import { PROPERTIES, type PropertyName } from '../catalog/properties.ts';
import { accessKeys } from './access.ts';
import { bootstrapSchema } from './bootstrap.ts';
import { dbtSchema } from './dbt.ts';
import { nessieSchema } from './nessie.ts';
import { noticeKeys } from './notices.ts';
import { retentionKeys } from './retention.ts';

const name = z
  .string()
  .trim()
  .regex(/^(?!.*::)[^"\n]{1,256}$/, 'a name has 1 to 256 characters, and no " or ::');

const placeholdersIn = (text: string): string[] => text.match(/\{\w+\}/g) ?? [];

const locationRule = z
  .strictObject({
    location: z
      .string()
      .regex(/^([a-z][a-z0-9+.-]*:\/)?\//i, 'give a URI such as s3://bucket/key, or an absolute path'),
    table: z.string().refine((fqn) => splitFqn(fqn).length === 4, 'give service.database.schema.table'),
  })
  .refine(
    ({ location, table }) => placeholdersIn(table).every((part) => location.includes(part)),
    'every {placeholder} in table must appear in location',
  );

const namespaceRule = z.strictObject({
  /** An OpenLineage namespace; `*` matches any text. */
  namespace: z.string().min(1),
  /** Limits the rule to three-part names that start with this catalog. */
  catalog: z.string().optional(),
  service: name,
  database: name.optional(),
  /** Whether a table that the catalog lacks is created from its schema facet. */
  create: z.boolean().optional(),
});

const propertyName = z.string().regex(/^[a-z][a-zA-Z0-9]*$/, 'use letters and digits, starting in lower case');

export const configSchema = z.strictObject({
  services: z
    .strictObject({
      hive: name.default('hive'),
      delta: name.default('deltalake-s3'),
      nessie: name.default('iceberg-nessie'),
      iceberg: name.default('iceberg-s3'),
      storage: name.default('s3'),
      pipelines: name.default('openlineage'),
    })
    .prefault({}),
  buckets: z.array(z.string().regex(/^[a-z0-9][\w.-]*$/i, 'give the bucket name alone')).default([]),
  locations: z.array(locationRule).default([]),
  namespaces: z.array(namespaceRule).default([]),
  /** Whether a table that only its path names is created. If not, it is listed as a problem. */
  createPathTables: z.boolean().default(true),
  /** Gives jobs whose names match, with `*` for any text, one name. */
  jobs: z.array(z.strictObject({ match: z.string().min(1), name: z.string().min(1) })).default([]),
  marquez: z
    .strictObject({ forward: z.boolean().default(true), overlapMinutes: z.number().min(0).default(60) })
    .prefault({}),
  /** What `serve` does unasked. Under Knative, PingSources do it. */
  schedule: z
    .strictObject({
      sweep: z
        .strictObject({ roots: z.array(s3Location).default([]), everyMinutes: z.number().positive().default(360) })
        .prefault({}),
      backfill: z.strictObject({ everyMinutes: z.number().positive().optional() }).prefault({}),
    })
    .prefault({}),
  ...accessKeys,
  ...retentionKeys,
  ...noticeKeys,
  nessie: nessieSchema.prefault({}),
  dbt: dbtSchema.prefault({}),
  bootstrap: bootstrapSchema.prefault({}),
  gravitino: z
    .strictObject({ metalake: z.string().min(1).optional(), facet: z.string().min(1).optional() })
    .prefault({}),
  properties: z
    .strictObject(
      Object.fromEntries(Object.keys(PROPERTIES).map((key) => [key, propertyName.or(z.literal(false)).optional()])),
    )
    .refine((names) => {
      const used = Object.keys(PROPERTIES).flatMap((key) => (names[key] === false ? [] : (names[key] ?? key)));
      return new Set(used).size === used.length;
    }, 'two properties would have the same name')
    .prefault({}),
  profile: z.strictObject({ nullCounts: z.boolean().default(true), minMax: z.boolean().default(false) }).prefault({}),
});

export type Config = z.output<typeof configSchema>;
export type LocationRule = Config['locations'][number];
export type NamespaceRule = Config['namespaces'][number];

/** The name of one of our custom properties in the catalog; undefined if it is switched off. */
export function propertyNameIn(config: Config, property: PropertyName): string | undefined {
  return config.properties[property] === false ? undefined : (config.properties[property] ?? property);
}
