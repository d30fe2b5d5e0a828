import type { Env } from '../../shared/util/env.ts';
import { SettingsError } from '../../shared/util/errors.ts';
import { Client } from '../kafka/client.ts';
import { readKafkaSettings } from '../kafka/settings.ts';
import { ensureTopics } from '../kafka/topics.ts';
import { openLog } from '../settings/log.ts';
import { print, printJson } from './output.ts';
import type { WriteFlags } from './writing.ts';

/** For the Helm chart, which creates topics up front: Knative deletes a topic that it created along with its Broker. */
export async function createTopics(env: Env, topics: string[], { dryRun = false, json }: WriteFlags): Promise<number> {
  const settings = readKafkaSettings(env);
  if (!settings) throw new SettingsError('Set KAFKA_BROKERS');
  if (!dryRun) {
    const client = new Client(settings, openLog(env, 'warn'));
    await ensureTopics(client, settings, topics).finally(() => client.destroy());
  }
  if (json) printJson({ dryRun, topics });
  else print(topics.map((topic) => `${topic} ${dryRun ? 'would be created if it is missing' : 'exists'}`));
  return 0;
}
