import * as z from 'zod';
import { serviceName } from '../../events/dbt.ts';
import { s3Location } from '../../events/sweep.ts';
import { parseLocation } from '../storage/location.ts';

export const dbtSchema = z.strictObject({
  prefixes: z
    .array(
      z.strictObject({
        location: s3Location.overwrite(parseLocation).describe("The folder that holds a project's artifacts."),
        service: serviceName.optional().describe("The database service that holds the project's tables."),
      }),
    )
    .default([])
    .describe('A notification for an artifact under one of these wakes the function.'),
  databases: z
    .record(z.string(), z.string().trim().min(1))
    .default({})
    .describe("The catalog's name for a database that the manifest calls otherwise. `*` is any other, or none."),
});
