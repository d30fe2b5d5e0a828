import * as z from 'zod';
import { addressOf, withoutOtherProperties } from './connections.ts';
import { FIRST_FAULT, isJsonObject, tryParse } from './json.ts';
import { mapOf } from './limits.ts';
import { valueOfSetting, withoutSecrets } from './secrets.ts';

/** Producers write null for what they leave out. */
export function maybe<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return z.preprocess((value) => value ?? undefined, schema.optional());
}

export function listOf<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>[]> {
  return z.preprocess((value) => value ?? [], z.array(schema));
}

/** Without `abort`, zod goes on after a failed check, even under `FIRST_FAULT`. */
const STOP = { abort: true };
const text = maybe(z.string());
/** Free text, with secrets removed: engines copy a job's SQL and options into it. */
const prose = z.string().overwrite(withoutSecrets);
const asText = maybe(
  z.union([z.string(), z.number(), z.boolean()]).transform((value) => withoutSecrets(String(value))),
);

const namespace = z.string().min(1, STOP).max(2048, STOP);

export const identifier = z.object({
  namespace: namespace.overwrite(withoutOtherProperties),
  name: prose.min(1, STOP).max(4096),
});

export const jobIdentifier = identifier.extend({ namespace: namespace.overwrite(addressOf) });

export type Identifier = z.output<typeof identifier>;

export interface SchemaField {
  name: string;
  type?: string;
  description?: string;
  fields: SchemaField[];
}

/** Recurses through a transform, since zod cannot compile a schema that refers to itself. */
const schemaFields: z.ZodType<SchemaField[]> = listOf(
  z.object({
    name: z.string(),
    type: text,
    description: maybe(prose),
    fields: z
      .unknown()
      .optional()
      .transform((fields, context): SchemaField[] => {
        if (fields == null || (Array.isArray(fields) && fields.length === 0)) return [];
        // Not `tryParse`: a compiled schema parses invalid input twice, and that cost would double at each level.
        const { data } = schemaFields.safeParse(fields, FIRST_FAULT);
        if (!data) context.addIssue('Expected a list of fields');
        return data ?? z.NEVER;
      }),
  }),
);

/** A malformed detail does not cost the whole facet. */
const hint = maybe(z.string().max(100)).catch(undefined);
const flag = maybe(z.union([z.boolean(), z.stringbool()])).catch(undefined);

const inputField = identifier.extend({
  type: text,
  field: text,
  transformations: listOf(z.object({ type: text, subtype: hint, masking: flag })),
});

export type InputField = z.output<typeof inputField>;

const explicitLineage = z.object({
  inputs: listOf(inputField),
  fields: maybe(mapOf(z.object({ inputs: listOf(inputField) }))),
});

export type ExplicitLineage = z.output<typeof explicitLineage>;

const assertions = z.object({
  assertions: listOf(
    z.object({
      assertion: z.string().min(1, STOP),
      success: z.boolean(),
      column: text,
      name: text,
      severity: text,
      expected: asText,
      actual: asText,
    }),
  ),
});

const tag = z
  .object({ key: z.string().min(1, STOP), value: asText, field: text })
  .overwrite((given) => (given.value ? { ...given, value: valueOfSetting(given.key, given.value) } : given));

const CURATION = {
  documentation: z.object({ description: maybe(prose) }),
  ownership: z.object({ owners: listOf(z.object({ name: z.string().min(1, STOP) })) }),
  tags: z.object({ tags: listOf(tag) }),
};

export type CurationFacets = Facets<typeof CURATION>;

/** The spec asks for a UUID, but hand-made events often have other text or a number. */
export const runId = z.preprocess((id) => (typeof id === 'number' ? String(id) : id), z.string().min(1, STOP).max(256));

const relative = z.object({ run: z.object({ runId }), job: jobIdentifier });
const failure = z.object({ message: maybe(prose), stackTrace: maybe(prose) });
const taskLinks = z.object({ downstream_task_ids: maybe(z.union([z.string(), z.array(z.string())])) });

const dagRun = maybe(z.object({ run_id: text, clear_number: maybe(z.number()) })).catch(undefined);

/** The fields kept from an unknown dataset facet: just enough to identify a table. */
const foreignId = z.object({
  metalake: text,
  catalog: text,
  schema: text,
  table: maybe(prose),
  identifier: maybe(prose),
});

type Facets<Shapes extends Record<string, z.ZodType>> = { [Name in keyof Shapes]?: z.output<Shapes[Name]> } & {
  /** Names of known facets that were malformed. Those facets are dropped, and the event is still applied. */
  unreadable?: string[];
  others?: Record<string, z.output<typeof foreignId>>;
};

/** Keeps the facets that we use. Unknown facets are accepted but dropped: they are large, and some contain secrets. */
function facets<Shapes extends Record<string, z.ZodType>>(shapes: Shapes, keepIds = false): z.ZodType<Facets<Shapes>> {
  return z
    .unknown()
    .optional()
    .transform((value): Facets<Shapes> => {
      const given = isJsonObject(value) ? value : {};
      const earlier = isJsonObject(given.others) ? given.others : {};
      const unreadable = Array.isArray(given.unreadable)
        ? given.unreadable.filter((name) => typeof name === 'string')
        : [];
      const known: Record<string, unknown> = {};
      const others: [string, unknown][] = [];
      const read = (name: string, facet: unknown): void => {
        if (!isJsonObject(facet)) return;
        const shape = Object.hasOwn(shapes, name) ? shapes[name] : undefined;
        const deleted = facet._deleted === true;
        if (!shape && !(keepIds && (facet.table || facet.identifier))) return;
        const result = shape
          ? tryParse(shape, deleted ? {} : facet, isLarge)
          : tryParse(foreignId, deleted ? {} : facet);
        if (result.success && shape) known[name] = result.data;
        else if (result.success) others.push([name, result.data]);
        else if (shape && !deleted) unreadable.push(name);
      };
      for (const name of Object.keys(earlier)) if (!Object.hasOwn(given, name)) read(name, earlier[name]);
      for (const name of Object.keys(given)) if (name !== 'others' && name !== 'unreadable') read(name, given[name]);
      if (unreadable.length > 0) known.unreadable = unreadable;
      if (others.length > 0) known.others = Object.fromEntries(others);
      return known as Facets<Shapes>;
    });
}

const MEMBERS_OF_LARGE = 5000;

function isLarge(facet: unknown): boolean {
  let room = MEMBERS_OF_LARGE;
  const overflows = (value: unknown): boolean =>
    --room < 0 || (typeof value === 'object' && value !== null && Object.values(value).some(overflows));
  return overflows(facet);
}

export const datasetFacets = facets(
  {
    ...CURATION,
    symlinks: z.object({ identifiers: listOf(identifier.extend({ type: text })) }),
    catalog: z.object({
      framework: text,
      type: text,
      metadataUri: maybe(z.string().overwrite(addressOf)),
      warehouseUri: maybe(z.string().max(2048).overwrite(addressOf)),
    }),
    storage: z.object({ storageLayer: text }),
    schema: z.object({ fields: schemaFields }),
    lifecycleStateChange: z.object({
      lifecycleStateChange: z.string().toUpperCase(),
      previousIdentifier: maybe(identifier),
    }),
    columnLineage: z.object({
      fields: maybe(mapOf(z.object({ inputFields: listOf(inputField), transformationType: hint }))),
      dataset: listOf(inputField),
    }),
    lineage: explicitLineage,
    dataQualityAssertions: assertions,
    dbt_model: z.object({ config: maybe(z.object({ materialized: text })) }),
  },
  true,
);

export const jobFacets = facets({
  ...CURATION,
  sql: z.object({ query: prose }),
  jobType: z.object({ processingType: text, integration: text, jobType: text }),
  lineage: z.object({ entries: listOf(identifier.extend({ type: text, ...explicitLineage.shape })) }),
  airflow: z.object({ tasks: maybe(mapOf(taskLinks)) }),
});

export const runFacets = facets({
  parent: relative.extend({ root: maybe(relative) }),
  parentRun: relative,
  errorMessage: failure,
  'spark.exception': failure,
  airflow: z.object({ task: maybe(taskLinks), dagRun }),
  airflowDagRun: z.object({ dagRun }),
  airflowState: z.object({ tasksState: maybe(mapOf(z.string().nullable())) }),
  // The rest of a connector's settings may hold passwords.
  debezium_config: z.object({
    configs: listOf(z.string()).transform((lines) => lines.filter((line) => /^database\.dbname=[\w$-]+$/.test(line))),
  }),
});
