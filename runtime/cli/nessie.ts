import { readNessieSettings } from '../../shared/sources/nessie/settings.ts';
import type { Outcome } from '../invocation/call.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { counted } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

export function nessie(env: Env, flags: WriteFlags & { full?: boolean }): Promise<number> {
  // A wrong setting is told at once, before a ledger is made.
  if (!setting(env, 'LAKELINE_URL')) readNessieSettings(env);
  return runWriting(env, flags, {
    unit: 'keys',
    run: (backend, watcher): Promise<Outcome> => backend.call('nessie', { full: flags.full }, watcher),
    summary: ({ refs }): string => `${counted(Array.isArray(refs) ? refs.length : 0, 'ref')} on Nessie`,
  });
}
