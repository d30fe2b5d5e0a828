import { destination, type Logger, levels, pino } from 'pino';
import { type Env, setting } from '../../shared/util/env.ts';
import { SettingsError } from '../../shared/util/errors.ts';

/** JSON lines on stderr. Log messages and never whole errors or requests, which may hold credentials. */
export function openLog(env: Env, defaultLevel: string): Logger {
  const level = setting(env, 'LOG_LEVEL')?.toLowerCase() ?? defaultLevel;
  if (level !== 'silent' && !Object.hasOwn(levels.values, level)) {
    throw new SettingsError(`LOG_LEVEL must be silent or one of ${Object.keys(levels.values).join(', ')}`);
  }
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino({ level, base: undefined, formatters }, destination({ fd: 2, sync: true }));
}
