import { SettingsError } from '../../shared/errors.ts';
import type { Outcome } from '../call.ts';
import { type Env, setting } from '../settings.ts';
import { counted } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

export function nessie(env: Env, flags: WriteFlags): Promise<number> {
  if (!setting(env, 'NESSIE_URL') && !setting(env, 'LAKELINE_URL')) {
    throw new SettingsError('Set NESSIE_URL, such as http://localhost:19120');
  }
  return runWriting(env, flags, {
    unit: 'keys',
    run: (backend, watcher): Promise<Outcome> => backend.call('nessie', {}, watcher),
    summary: ({ refs }): string => `${counted(Array.isArray(refs) ? refs.length : 0, 'ref')} on Nessie`,
  });
}
