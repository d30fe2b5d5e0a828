import * as z from 'zod';

/** A pattern for locations, in a rule or an exclusion. */
export const locationPattern = z
  .string()
  .trim()
  .regex(
    /^([a-z][a-z0-9+.-]*:\/)?\/|^\*\*\//i,
    'give a URI such as s3://bucket/key, an absolute path, or a pattern that starts with **/',
  );

const pattern = z.string().trim().min(1);

function listOf(item: z.ZodString, meaning: string): z.ZodDefault<z.ZodArray<z.ZodString>> {
  return z.array(item).default([]).describe(meaning);
}

export const excludeKeys = {
  exclude: z
    .strictObject({
      locations: listOf(locationPattern, 'Folders, with all that is in them.'),
      namespaces: listOf(pattern, 'OpenLineage namespaces, of datasets or of jobs.'),
      tables: listOf(pattern, 'service.database.schema.table, or db.table in the metastore.'),
      jobs: listOf(pattern, 'Jobs, with their tasks.'),
    })
    .prefault({})
    .describe('What no function applies. `*` matches within one part of a name, and `**` across parts.'),
};
