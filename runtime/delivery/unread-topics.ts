import { setTimeout as sleep } from 'node:timers/promises';
import { FUNCTIONS } from '../../functions/index.ts';
import { type Problem, problemWrites } from '../../shared/claims/problems.ts';
import { messageOf } from '../../shared/util/errors.ts';
import { readLag } from '../kafka/lag.ts';
import { type KafkaSettings, readKafkaSettings } from '../kafka/settings.ts';
import type { Host } from './host.ts';

const LOOKS_APART_MS = 10_000;

/**
 * Lists a problem for each function that has events in Kafka but no worker. `Delivery` adds to `queuedFor` as it
 * publishes, which prompts a new check.
 */
export async function listUnread(host: Host, queuedFor: Set<string>, signal: AbortSignal): Promise<void> {
  const { services, functions, log } = host;
  const settings = readKafkaSettings(services.env) as KafkaSettings;
  const own = functions.map(({ name }) => name);
  for (const { name } of FUNCTIONS) queuedFor.add(name);

  async function look(names: string[]): Promise<void> {
    const channels = names
      .filter((name) => !own.includes(name))
      .map((channel) => ({ channel, ifUnread: true }) as const);
    const lags = channels.length > 0 ? await readLag(settings, channels, log, signal) : new Map<string, number>();
    for (const name of names) {
      const found = lags.get(name) ? [unreadProblem(name)] : [];
      await services.ledger.commit(await problemWrites(services.ledger, `unread ${name}`, found));
      if (found.length > 0) queuedFor.add(name);
    }
  }

  // The first pass only clears the problems of functions that run here, since other workers may still be starting.
  for (let names = own; !signal.aborted; names = [...queuedFor]) {
    for (const name of names) queuedFor.delete(name);
    await look(names).catch((error: unknown) => {
      for (const name of names) queuedFor.add(name);
      log.debug({ reason: messageOf(error) }, 'unread topics could not be listed');
    });
    await sleep(LOOKS_APART_MS, undefined, { signal }).catch(() => {});
  }
}

function unreadProblem(name: string): Problem {
  return {
    cause: 'waiting',
    message: `Events for ${name} lie in Kafka, and no worker runs it`,
    fix: `Add ${name} to a worker's LAKELINE_FUNCTIONS before its topic's retention ends`,
  };
}
