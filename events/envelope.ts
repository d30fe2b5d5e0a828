import { createHash, randomUUID } from 'node:crypto';
import type { CloudEventV1 } from 'cloudevents';

/** A CloudEvent as plain JSON, so that it can be stored as a dead letter and read back unchanged. */
export interface LakeEvent<Data = unknown>
  extends Pick<CloudEventV1<Data>, 'id' | 'source' | 'type' | 'time' | 'subject'> {
  /** Events with one key share a Kafka partition. */
  partitionkey?: string;
  /** Further attributes. Their names hold only `a-z` and `0-9`. */
  extensions?: Record<string, string>;
  data: Data;
}

export interface NewEvent<Data> {
  type: string;
  source: string;
  /** What the event is about: a table, a root job, a ref. Any text. */
  key: string;
  data: Data;
  id?: string;
  time?: string;
}

export const MAX_KEY_LENGTH = 512;

export function createEvent<Data>({ type, source, key, data, id, time }: NewEvent<Data>): LakeEvent<Data> {
  const safeKey = headerSafeKey(key);
  return {
    id: id ?? randomUUID(),
    source,
    type,
    time: time ?? new Date().toISOString(),
    ...(safeKey && { subject: safeKey, partitionkey: safeKey }),
    data,
  };
}

/** Percent-encodes and shortens a key to fit an HTTP header. A shortened key ends in a hash, to keep keys distinct. */
export function headerSafeKey(key: string): string {
  const ascii = key.replace(/[^!#$&-~]+/g, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
  if (ascii.length <= MAX_KEY_LENGTH) return ascii;
  const digest = `~${createHash('sha256').update(key).digest('hex').slice(0, 32)}`;
  return ascii.slice(0, MAX_KEY_LENGTH - digest.length).replace(/%.?$/, '') + digest;
}

/** Where events wait for their function. */
export interface Queue {
  /**
   * Resolves once the events are durable. Rejects with `Unavailable`, or `InvalidInput` if an event can never be
   * queued.
   */
  publish(functionName: string, events: LakeEvent[]): Promise<void>;
  close(): Promise<void>;
}
