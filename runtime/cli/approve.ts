import { SettingsError } from '../../shared/util/errors.ts';
import type { Outcome } from '../invocation/call.ts';
import type { Env } from '../../shared/util/env.ts';
import { counted } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

export function approve(env: Env, ids: string[], flags: WriteFlags & { all?: boolean }): Promise<number> {
  const { all = false } = flags;
  if (ids.length > 0 === all) throw new SettingsError('Give either the ids that lakeline problems lists, or --all');
  return runWriting(env, flags, {
    unit: 'holds',
    run: (backend, watcher): Promise<Outcome> => backend.call('approve', { ids, all }, watcher),
    summary: ({ approved }): string => `${counted(Number(approved), 'hold')} approved`,
  });
}
