import { TooLarge } from './errors.ts';

/** Events in a batch, or records in a notification. */
export const LONGEST_BATCH = 10_000;
/** Of one table, with the fields of its structs. */
export const MOST_COLUMNS = 20_000;
export const TOO_MANY_COLUMNS = `A table has at most ${MOST_COLUMNS} columns, nested ones included`;

export function checkBatch({ length }: unknown[], what = 'A batch', items = 'events'): void {
  if (length > LONGEST_BATCH) throw new TooLarge(`${what} holds at most ${LONGEST_BATCH} ${items}`);
}
