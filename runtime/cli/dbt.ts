import { serviceName } from '../../events/dbt.ts';
import { parseWith } from '../../events/json.ts';
import type { Answer } from '../../functions/dbt/index.ts';
import { unique } from '../../shared/util/collections.ts';
import { SettingsError } from '../../shared/util/errors.ts';
import type { Outcome } from '../invocation/call.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { counted, warn } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

/** `location` is canonical, as `parseLocation` gives it. */
export function dbt(env: Env, location: string, flags: WriteFlags & { service?: string }): Promise<number> {
  if (setting(env, 'LAKELINE_URL') && !location.startsWith('s3://')) {
    throw new SettingsError('A running Lakeline reads no local folder: give an s3:// prefix, or unset LAKELINE_URL');
  }
  const named = flags.service ?? setting(env, 'OPENMETADATA_DBT_DATABASE_SERVICE_NAME');
  const service = parseWith(serviceName.optional(), named, 'The service');
  return runWriting(env, flags, {
    unit: 'nodes',
    async run(backend, watcher): Promise<Outcome> {
      const outcome = await backend.call('dbt', { location, service }, { ...watcher, trusted: true });
      const runs = outcome.runs as Answer['runs'];
      for (const refusal of unique(runs.flatMap((run) => run.refusal ?? []))) warn(refusal);
      if (runs.length > 0 && runs.every(({ superseded }) => superseded)) {
        warn('A newer manifest of this project has been applied, so this one only adds history');
      }
      return outcome;
    },
    summary: ({ nodes }): string => `${counted(Number(nodes), 'dbt node')} in ${location}`,
  });
}
