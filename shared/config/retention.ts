import * as z from 'zod';

export const DAY_MS: number = 24 * 60 * 60 * 1000;

const days = z.number().min(1, 'keep at least 1 day');

export const retentionKeys = {
  /** How long the ledger keeps what is over, counted from when it was last written. */
  retention: z
    .strictObject({
      runDays: days.default(30),
      /** A run that has not ended may still do so. */
      unfinishedRunDays: days.default(365),
      changeDays: days.default(30),
      /** For invalid input: its dead letters, and the problems about it. */
      invalidDays: days.default(30),
    })
    .prefault({}),
};
