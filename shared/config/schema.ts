import * as z from 'zod';
import { s3Location } from '../../events/requests.ts';
import { splitFqn } from '../catalog/fqn.ts';
import { PROPERTIES, type PropertyName } from '../catalog/properties.ts';
import { accessKeys } from './access.ts';
import { bootstrapSchema } from './bootstrap.ts';
import { icebergSchema } from './iceberg.ts';
import { monitorSchema } from './monitor.ts';
import { noticeKeys } from './notices.ts';
import { propagateSchema } from './propagate.ts';
import { retentionKeys } from './retention.ts';
import { brakeKeys, dbtSchema, excludeKeys, locationPattern, nessieSchema } from './sections.ts';

const name = z
  .string()
  .trim()
  .regex(/^(?!.*::)[^"\n]{1,256}$/, 'a name has 1 to 256 characters, and no " or ::');

const placeholdersIn = (text: string): string[] => text.match(/\{\w+\}/g) ?? [];

const locationRule = z
  .strictObject({
    location: locationPattern.describe(
      '`{name}` and `*` match within the name of one folder, and `**` across folders.',
    ),
    table: z
      .string()
      .refine((fqn) => splitFqn(fqn).length === 4, 'give service.database.schema.table')
      .describe('service.database.schema.table, with the placeholders of `location`.'),
  })
  .refine(
    ({ location, table }) => placeholdersIn(table).every((part) => location.includes(part)),
    'every {placeholder} in table must appear in location',
  );

const namespaceRule = z.strictObject({
  namespace: z.string().min(1).describe('An OpenLineage namespace; `*` matches any text.'),
  catalog: z.string().optional().describe('Limits the rule to three-part names that start with this catalog.'),
  service: name.describe('The database service of its tables.'),
  database: name.optional().describe('Their database.'),
  create: z.boolean().optional().describe('Whether a table that the catalog lacks is created from its schema facet.'),
});

const propertyName = z.string().regex(/^[a-z][a-zA-Z0-9]*$/, 'use letters and digits, starting in lower case');

export const configSchema = z.strictObject({
  services: z
    .strictObject({
      hive: name.default('hive').describe('For metastore tables.'),
      delta: name.default('deltalake-s3').describe('For Delta tables that only their path names.'),
      nessie: name.default('iceberg-nessie').describe('For Iceberg tables on Nessie.'),
      icebergRest: name.default('iceberg').describe('For the tables of Iceberg REST catalogs.'),
      iceberg: name.default('iceberg-s3').describe('For Iceberg tables that only their path names.'),
      storage: name.default('s3').describe('For files that are no table.'),
      pipelines: name.default('openlineage').describe('For jobs.'),
    })
    .prefault({})
    .describe("The catalog's services, created when first needed."),
  buckets: z
    .array(z.string().regex(/^[a-z0-9][\w.-]*$/i, 'give the bucket name alone'))
    .default([])
    .describe('Once any is listed, no other is read.'),
  locations: z
    .array(locationRule)
    .default([])
    .describe('Rules that name a table by its location. The first match counts.'),
  namespaces: z
    .array(namespaceRule)
    .default([])
    .describe('Rules that give an OpenLineage namespace its service. The first match counts.'),
  createPathTables: z
    .boolean()
    .default(true)
    .describe('Whether a table that only its path names is created. If not, it is listed as a problem.'),
  jobs: z
    .array(
      z.strictObject({
        match: z.string().min(1).describe("A job's name; `*` matches any text."),
        name: z.string().min(1).describe('The name that they share.'),
      }),
    )
    .default([])
    .describe('Gives jobs whose names match, with `*` for any text, one name.'),
  marquez: z
    .strictObject({
      forward: z.boolean().default(true).describe('Whether events go on to Marquez.'),
      overlapMinutes: z.number().min(0).default(60).describe('How far a backfill goes back before its checkpoint.'),
    })
    .prefault({})
    .describe('For MARQUEZ_URL.'),
  schedule: z
    .strictObject({
      sweep: z
        .strictObject({
          roots: z.array(s3Location).default([]).describe('s3:// prefixes.'),
          everyMinutes: z.number().positive().default(360).describe('How often.'),
        })
        .prefault({})
        .describe('Compares every table under the roots with the catalog.'),
      backfill: z
        .strictObject({ everyMinutes: z.number().positive().optional().describe('How often. Never, if unset.') })
        .prefault({})
        .describe('Applies what Marquez has stored.'),
    })
    .prefault({})
    .describe('What `serve` does unasked. Under Knative, PingSources do it.'),
  ...excludeKeys,
  ...brakeKeys,
  ...accessKeys,
  ...retentionKeys,
  ...noticeKeys,
  propagate: propagateSchema
    .prefault({})
    .describe('Which tags follow column lineage downstream. None does until it is listed.'),
  monitor: monitorSchema
    .prefault({})
    .describe('Which tables are watched for late and bad loads. None is until it is listed.'),
  nessie: nessieSchema.prefault({}).describe('For NESSIE_URL.'),
  iceberg: icebergSchema.prefault({}).describe('For Iceberg REST catalogs and the metastore.'),
  dbt: dbtSchema.prefault({}).describe('Where dbt artifacts are, and how their tables are named.'),
  bootstrap: bootstrapSchema.prefault({}).describe('What `lakeline bootstrap` sets up.'),
  gravitino: z
    .strictObject({
      metalake: z.string().min(1).optional().describe('Under this namespace, a name is catalog.schema.table.'),
      facet: z.string().min(1).optional().describe('A dataset facet that names the table.'),
    })
    .prefault({})
    .describe('For tables that Gravitino names.'),
  properties: z
    .strictObject(
      Object.fromEntries(
        Object.entries(PROPERTIES).map(([key, { description }]) => [
          key,
          propertyName.or(z.literal(false)).optional().describe(description),
        ]),
      ),
    )
    .refine((names) => {
      const used = Object.keys(PROPERTIES).flatMap((key) => (names[key] === false ? [] : (names[key] ?? key)));
      return new Set(used).size === used.length;
    }, 'two properties would have the same name')
    .prefault({})
    .describe('Renames a custom property, or switches it off with `false`.'),
  profile: z
    .strictObject({
      nullCounts: z.boolean().default(true).describe("Each column's count of nulls."),
      minMax: z.boolean().default(false).describe("Each column's least and greatest value."),
    })
    .prefault({})
    .describe("What a Delta table's profile holds."),
});

export type Config = z.output<typeof configSchema>;
export type LocationRule = Config['locations'][number];
export type NamespaceRule = Config['namespaces'][number];

export function ownPropertyNames(config: Config): string[] {
  return (Object.keys(PROPERTIES) as PropertyName[]).flatMap((property) => propertyNameIn(config, property) ?? []);
}

/** The name of one of our custom properties in the catalog; undefined if it is switched off. */
export function propertyNameIn(config: Config, property: PropertyName): string | undefined {
  return config.properties[property] === false ? undefined : (config.properties[property] ?? property);
}
