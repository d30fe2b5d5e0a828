import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { type FetchedRecord, fromKafkaRecord } from '../../events/kafka-binding.ts';
import { messageOf } from '../../shared/util/errors.ts';

/** `origin` is `topic/partition/offset`. `raw` is the record's value, with U+FFFD for what is not text. */
export type Received = { event: LakeEvent } | { invalid: InvalidInput; raw: string; origin: string };

/**
 * Gets the records of one partition, or of one key in it, in order. Other calls run beside it. Resolving lets them be committed.
 * A rejection has them handed over again, unless `signal` has aborted for a shutdown or a rebalance.
 */
export type BatchHandler = (records: Received[], signal: AbortSignal) => Promise<void>;

/** Never throws: one bad record must not hold up those behind it. */
export function receive(record: FetchedRecord): Received {
  try {
    return { event: fromKafkaRecord(record) };
  } catch (error) {
    const { topic, partition, offset, value } = record;
    const text = typeof value === 'string' ? value : Buffer.from(value ?? []).toString();
    return {
      invalid: error instanceof InvalidInput ? error : new InvalidInput(messageOf(error), { cause: error }),
      // PostgreSQL stores no NUL in text, and the record is about to be parked.
      raw: text.replaceAll('\0', '\uFFFD'),
      origin: `${topic}/${partition}/${offset}`,
    };
  }
}
