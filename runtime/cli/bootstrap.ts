import { type BootstrapRequest, bootstrapRequest } from '../../events/bootstrap.ts';
import { InvalidInput } from '../../events/errors.ts';
import { noRemarks } from '../../functions/bootstrap/run.ts';
import { type Summary, summarize, summaryLine } from '../../functions/bootstrap/summary.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { messageOf, SettingsError } from '../../shared/util/errors.ts';
import type { Outcome } from '../invocation/call.ts';
import { counted, warn } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

/** On success or failure, the summary is the last line on stderr. */
export async function bootstrap(env: Env, flags: WriteFlags): Promise<number> {
  const release = releaseIn(env);
  let summary: Summary | undefined;
  let hasWaited = false;
  function onProgress(_waited: number, limit: number): void {
    if (!hasWaited) warn(`Waiting up to ${limit} s for the catalog`);
    hasWaited = true;
  }
  const exitCode = await runWriting(env, flags, {
    unit: 'steps',
    // A closing reconcile would retry a wrong password or, given the right one, write as the admin.
    skipsReconcile: true,
    async run(backend): Promise<Outcome> {
      const outcome = await backend.call('bootstrap', { release }, { onProgress });
      summary = outcome.summary as Summary;
      for (const override of summary.overrides) warn(`kept: ${override}`);
      for (const warning of summary.warnings) warn(`warning: ${warning}`);
      return outcome;
    },
    summary: (): string => `Bootstrap of ${counted(summary?.services.length ?? 0, 'service')}`,
  }).catch((error: unknown) => {
    warn(`lakeline: ${messageOf(error)}`);
    const errors = [{ subject: 'bootstrap', reason: messageOf(error) }];
    summary = summarize({ dryRun: !!flags.dryRun, release, services: [], writes: 0, ...noRemarks(), errors });
    return error instanceof SettingsError || error instanceof InvalidInput ? 2 : 1;
  });
  if (summary) process.stderr.write(summaryLine(summary));
  return exitCode === 1 && /^(true|1|yes)$/i.test(setting(env, 'BOOTSTRAP_SOFT_FAIL') ?? '') ? 0 : exitCode;
}

/** The Helm release only labels the summary, so an invalid one is ignored. */
function releaseIn(env: Env): BootstrapRequest['release'] {
  const name = setting(env, 'HELM_RELEASE_NAME');
  const revision = Number(setting(env, 'HELM_RELEASE_REVISION')) || undefined;
  return name === undefined ? undefined : bootstrapRequest.safeParse({ release: { name, revision } }).data?.release;
}
