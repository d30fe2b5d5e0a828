import type { Logger } from 'pino';
import type { Queue } from '../../events/envelope.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { SettingsError } from '../../shared/util/errors.ts';
import type { Services } from '../invocation/services.ts';
import type { Bus } from '../kafka/bus.ts';
import { readKafkaSettings } from '../kafka/settings.ts';
import type { Observers } from '../monitoring/event-log.ts';
import type { Outages } from './outages.ts';

export type Mode =
  | { name: 'direct'; queue?: undefined; bus?: undefined }
  /** Under Knative, `bus` is used only to read source topics. */
  | { name: 'knative'; queue: Queue; bus?: Bus; sourceTopics?: string[] }
  | { name: 'kafka'; queue: Queue; bus: Bus; sourceTopics: string[] };

export async function openMode(env: Env, log: Logger): Promise<Mode> {
  const sink = setting(env, 'K_SINK');
  if (sink !== undefined && !(/^https?:\/\//i.test(sink) && URL.canParse(sink)))
    throw new SettingsError('K_SINK must be an http:// or https:// URL');
  const broker = sink === undefined ? undefined : (await import('../knative/sink.ts')).openSink(env, sink);
  const kafka = broker && !setting(env, 'KAFKA_SOURCE_TOPICS') ? undefined : readKafkaSettings(env);
  if (!kafka) return broker ? { name: 'knative', queue: broker } : { name: 'direct' };
  const [bus, { sourceTopics }] = [(await import('../kafka/bus.ts')).openBus(kafka, log), kafka];
  if (!broker) return { name: 'kafka', queue: bus, bus, sourceTopics };
  const queue = { publish: broker.publish, close: (): Promise<void> => bus.close().then(broker.close) };
  return { name: 'knative', queue, bus, sourceTopics };
}

export interface Host extends Observers {
  services: Services;
  /** The functions that run in this process. */
  functions: LakeFunction[];
  /** The functions that run in no process. */
  switchedOff: LakeFunction[];
  mode: Mode;
  outages: Outages;
}
