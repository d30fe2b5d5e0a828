import * as z from 'zod';

/** Asks for every Delta table under a prefix to be compared with the catalog. */
export const SWEEP_REQUESTED = 'io.lakeline.sweep.requested';

/** A location as a sender may give it. No request can name a local path. */
export const s3Location = z
  .string()
  .max(2048)
  .regex(/^s3[an]?:\/\/[a-z0-9][\w.-]*(\/[^\0]*)?$/is, { error: 'Expected s3://bucket/key', abort: true });

/** Asks for whatever waits in the ledger to be tried again. */
export const RECONCILE_REQUESTED = 'io.lakeline.reconcile.requested';
