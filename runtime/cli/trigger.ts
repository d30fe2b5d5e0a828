import type { Queue } from '../../events/envelope.ts';
import { parseJson } from '../../events/json.ts';
import { FUNCTIONS, functionNamed } from '../../functions/index.ts';
import { type Env, tokenSetting, urlSetting } from '../../shared/util/env.ts';
import { messageOf, SettingsError } from '../../shared/util/errors.ts';
import { openMode } from '../delivery/host.ts';
import type { Outcome } from '../invocation/call.ts';
import { withRetries } from '../invocation/retries.ts';
import { acceptedData, type Job, manualJob } from '../invocation/routing.ts';
import { openLog } from '../settings/log.ts';
import type { Backend } from './backend.ts';
import { print, printJson, warn } from './output.ts';
import { remoteQueue } from './remote-backend.ts';
import { runWriting, type WriteFlags } from './writing.ts';

/** A Broker or gateway that was installed a moment ago may not answer yet. */
const PATIENCE_MS = 120_000;

/** Queues one event for a function. Where there is no queue, and in a dry run, it runs the function. */
export async function trigger(env: Env, name: string, flags: WriteFlags & { data?: string }): Promise<number> {
  const { event } = jobFor(name, flags.data ?? '{}');
  const queue = flags.dryRun ? undefined : await queueIn(env);
  if (!queue) {
    const run = (backend: Backend): Promise<Outcome> => backend.call(name, event.data);
    return runWriting(env, flags, { unit: 'steps', run, summary: (): string => name });
  }
  const patience = {
    waitUntil: AbortSignal.timeout(PATIENCE_MS),
    onWait: (error: Error, isFirst: boolean): unknown => isFirst && warn(`waiting: ${error.message}`),
  };
  await withRetries(() => queue.publish(name, [event]), patience).finally(() => queue.close());
  if (flags.json) printJson({ queued: event });
  else print([`Queued event ${event.id} for ${name}`]);
  return 0;
}

async function queueIn(env: Env): Promise<Queue | undefined> {
  const url = urlSetting(env, 'LAKELINE_URL');
  return url
    ? remoteQueue(url, tokenSetting(env, 'LAKELINE_TOKEN'))
    : (await openMode(env, openLog(env, 'warn'))).queue;
}

function jobFor(name: string, data: string): Job {
  const fn = functionNamed(name);
  if (!fn)
    throw new SettingsError(`There is no function ${name}. There are: ${FUNCTIONS.map((one) => one.name).join(', ')}`);
  try {
    return manualJob(fn, acceptedData(fn, parseJson(data, '--data')));
  } catch (error) {
    throw new SettingsError(messageOf(error));
  }
}
