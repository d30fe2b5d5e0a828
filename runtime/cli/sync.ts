import { SettingsError } from '../../shared/util/errors.ts';
import type { Outcome } from '../invocation/call.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { counted } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

export function sync(env: Env, root: string, flags: WriteFlags): Promise<number> {
  if (setting(env, 'LAKELINE_URL') && !root.startsWith('s3://')) {
    throw new SettingsError('A running Lakeline reads no local folder: give an s3:// prefix, or unset LAKELINE_URL');
  }
  return runWriting(env, flags, {
    unit: 'tables',
    run: (backend, watcher): Promise<Outcome> => backend.call('sweep', { root }, { ...watcher, trusted: true }),
    summary: ({ tables }): string => `${counted(Number(tables), 'Delta table')} under ${root}`,
  });
}
