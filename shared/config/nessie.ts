import * as z from 'zod';

export const nessieSchema = z.strictObject({
  /** Branches and tags to track beside the default branch; `*` matches any text. */
  refs: z.array(z.string().min(1)).default([]),
  /** How often `serve` asks Nessie for its refs. */
  everySeconds: z.number().positive().default(5),
});
