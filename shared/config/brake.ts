import * as z from 'zod';

const most = z.number().int().min(0);
const allowed = z.boolean().default(true);

export const brakeKeys = {
  brake: z
    .strictObject({
      deletions: most.default(50).describe('How many entities may be deleted in the window'),
      moves: most.default(50).describe('How many entities may move to another name in the window'),
      windowMinutes: z.number().positive().default(60).describe('The time over which they are counted'),
    })
    .prefault({})
    .describe('Deletions and moves past this rate are held until they are approved'),
  deletion: z
    .strictObject({
      delta: allowed.describe('A Delta table whose log is gone'),
      nessie: allowed.describe('A table, view or namespace that was dropped on Nessie'),
      dbt: allowed.describe('A table that Lakeline created for a dbt node which has left its project'),
      openlineage: allowed.describe('A table that a run dropped, or that no run claims any longer'),
    })
    .prefault({})
    .describe('Whether each source may have an entity deleted'),
};
