import {
  BOOTSTRAP_REQUESTED,
  type BootstrapRequest,
  bootstrapRequest,
  requestForRelease,
} from '../../events/bootstrap.ts';
import type { LakeEvent } from '../../events/envelope.ts';
import type { Change } from '../../shared/engine/state/session.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { messageOf, Unavailable } from '../../shared/util/errors.ts';
import { desiredServices } from './desired.ts';
import { readOptions } from './options.ts';
import { noRemarks, type Remarks } from './run.ts';
import { setUpWhenReady } from './set-up.ts';
import { publishStatus, type Summary, summarize, summaryLine } from './summary.ts';

export const bootstrap: LakeFunction<BootstrapRequest, 'admin'> = {
  name: 'bootstrap',
  summary: 'Sets up services, ingestion pipelines, domains, custom properties and the bot',
  needs: 'admin',
  eventType: BOOTSTRAP_REQUESTED,
  input: bootstrapRequest,
  keyOf: (): string => 'bootstrap',
  coalesces: true,
  privileged: true,
  adapt(event): LakeEvent[] | undefined {
    const request = requestForRelease(event);
    return request && [request];
  },
  async run({ release }, context): Promise<{ summary: Summary }> {
    const { manual, dryRun } = context;
    const options = readOptions(context.clients);
    let writes = 0;
    let fatal: unknown;
    function report(change: Change): void {
      writes++;
      context.report(change);
    }
    const remarks = await setUpWhenReady({ ...context, report }, options).catch((error: unknown): Remarks => {
      if (error instanceof Unavailable && !manual) throw error;
      fatal = error;
      return { ...noRemarks(), errors: [{ subject: 'bootstrap', reason: messageOf(error) }] };
    });
    const services = desiredServices(options).map(({ name }) => name);
    const summary = summarize({ dryRun, release, services, writes, ...remarks });
    await publishStatus(context, summary);

    // A manual call returns its failures. Throwing would retry the call, and repeat its wait for the catalog.
    for (const { subject, reason } of summary.errors) context.fail(subject, reason);
    if (manual) return { summary };
    process.stderr.write(summaryLine(summary));
    const [first] = summary.errors;
    if (first) throw fatal ?? new Error(`${first.subject}: ${first.reason}`);
    return { summary };
  },
};
