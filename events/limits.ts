import * as z from 'zod';
import { TooLarge } from './errors.ts';
import { isJsonObject } from './json.ts';

/** Events in a batch, or records in a notification. */
export const LONGEST_BATCH = 10_000;
/** Of one table, with the fields of its structs. */
export const MOST_COLUMNS = 20_000;
export const TOO_MANY_COLUMNS = `A table has at most ${MOST_COLUMNS} columns, nested ones included`;

export function checkBatch({ length }: unknown[], what = 'A batch', items = 'events'): void {
  if (length > LONGEST_BATCH) throw new TooLarge(`${what} holds at most ${LONGEST_BATCH} ${items}`);
}

/** Values by column, or by task. They are counted first, as zod would note a fault for every one. */
export function mapOf<Schema extends z.ZodType>(schema: Schema): z.ZodType<Record<string, z.output<Schema>>> {
  return z.preprocess(
    (value, context) => {
      if (isJsonObject(value) && Object.keys(value).length > MOST_COLUMNS) context.addIssue(TOO_MANY_COLUMNS);
      return value;
    },
    z.record(z.string(), schema),
  );
}
