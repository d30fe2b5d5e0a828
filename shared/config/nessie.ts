import * as z from 'zod';

export const nessieSchema = z.strictObject({
  refs: z
    .array(z.string().min(1))
    .default([])
    .describe('Branches and tags to track beside the default branch; `*` matches any text.'),
  everySeconds: z.number().positive().default(5).describe('How often `serve` asks Nessie for its refs.'),
});
