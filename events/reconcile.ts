/** Asks for whatever waits in the ledger to be tried again. */
export const RECONCILE_REQUESTED = 'io.lakeline.reconcile.requested';
