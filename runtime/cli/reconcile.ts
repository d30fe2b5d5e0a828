import type { Outcome } from '../call.ts';
import type { Env } from '../settings.ts';
import { runWriting, type WriteFlags } from './writing.ts';

export function reconcile(env: Env, flags: WriteFlags): Promise<number> {
  return runWriting(env, flags, {
    unit: 'items',
    skipsReconcile: true,
    run: (backend): Promise<Outcome> => backend.call('reconcile', {}),
    summary: ({ unfinished, waiting, parked }): string =>
      `Tried ${unfinished} unfinished, ${waiting} waiting, ${parked} parked`,
  });
}
