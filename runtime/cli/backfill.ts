import { SettingsError } from '../../shared/util/errors.ts';
import type { Outcome } from '../invocation/call.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { counted } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };

export function backfill(env: Env, flags: WriteFlags & { since?: string }): Promise<number> {
  if (!setting(env, 'MARQUEZ_URL') && !setting(env, 'LAKELINE_URL'))
    throw new SettingsError('Set MARQUEZ_URL to backfill from Marquez');
  const since = flags.since === undefined ? undefined : timeOf(flags.since);
  return runWriting(env, flags, {
    unit: 'events',
    run: (backend, watcher): Promise<Outcome> => backend.call('backfill', { since }, watcher),
    summary: (outcome): string => `${counted(Number(outcome.events), 'event')} since ${outcome.since}`,
  });
}

/** An ISO date or time, UTC unless it says otherwise, or an age such as `7d`. */
function timeOf(text: string): string {
  const [, amount, unit = ''] = /^(\d{1,6})([mhd])$/i.exec(text) ?? [];
  const [, date, time = '00:00', zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:?\d\d)?)?$/i.exec(text) ?? [];
  const instant = amount
    ? Date.now() - Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0)
    : Date.parse(`${date}T${time}${zone}`);
  if (!(instant >= 0))
    throw new SettingsError('--since takes a date or time such as 2025-01-20T14:00:00Z, or an age such as 7d');
  return new Date(instant).toISOString();
}
