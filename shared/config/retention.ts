import * as z from 'zod';

export const DAY_MS: number = 24 * 60 * 60 * 1000;

const days = z.number().min(1, 'keep at least 1 day');

export const retentionKeys = {
  retention: z
    .strictObject({
      runDays: days.default(30).describe('For runs that have ended.'),
      unfinishedRunDays: days.default(365).describe('A run that has not ended may still do so.'),
      changeDays: days.default(30).describe('For the changes that the console shows.'),
      invalidDays: days.default(30).describe('For invalid input: its dead letters, and the problems about it.'),
    })
    .prefault({})
    .describe('How long the ledger keeps what is over, counted from when it was last written.'),
};
