import { resolve } from 'node:path';
import type { Env } from '../../shared/util/env.ts';
import { SettingsError } from '../../shared/util/errors.ts';
import type { Outcome } from '../invocation/call.ts';
import { counted } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

interface ForgetFlags extends WriteFlags {
  /** `true` for a bare `--job`, which makes the positional arguments job patterns. */
  job?: string[] | true;
  dbt?: string[];
  contract?: string[];
  all?: boolean;
  yes?: boolean;
}

export function forget(
  env: Env,
  given: string[],
  { job = [], dbt = [], contract: contracts = [], all = false, yes = false, dryRun, json }: ForgetFlags,
): Promise<number> {
  const [patterns, jobs] = job === true ? [[], given] : [given.map(absolute), job];
  if ([patterns, jobs, dbt, contracts].flat().length > 0 === all) {
    throw new SettingsError('Give locations or namespaces, --job, --dbt or --contract, or else --all');
  }
  return runWriting(
    env,
    { json, dryRun: dryRun || !yes },
    {
      unit: 'sources',
      skipsReconcile: true,
      run: (backend, watcher): Promise<Outcome> =>
        backend.call('forget', { patterns, jobs, dbt, contracts, all, yes }, watcher),
      before: ({ kept }): string[] => (kept as string[]).map((fqn) => `keep ${fqn}: somebody has written on it`),
      summary({ datasets, dryRun }): string {
        if (datasets === 0) return 'Nothing that is known matches';
        return `${dryRun ? 'Would forget' : 'Forgot'} ${counted(Number(datasets), 'dataset')}`;
      },
      result: ({ datasets }, changes): string | undefined =>
        yes || datasets === 0 ? undefined : `${counted(changes, 'change')} planned. Add --yes to act`,
    },
  );
}

/** Makes a relative path absolute. A bare word, with no leading `./` and no slash, is a namespace and is kept. */
function absolute(pattern: string): string {
  return /^(\.\.?(\/|$)|[^:*/]+\/)/.test(pattern) ? resolve(pattern) : pattern;
}
