import { InvalidInput } from '../../events/errors.ts';
import { yieldIfDue, yieldToUrgent, yieldTurn } from '../../shared/util/event-loop.ts';
import type { Job } from '../invocation/routing.ts';
import type { BatchHandler, Bus, Received } from '../kafka/bus.ts';
import type { Delivery } from './delivery.ts';
import type { Host } from './host.ts';

/** The topic for senders that write to Kafka themselves, such as MinIO and OpenLineage producers. */
export const INBOX = 'inbox';
const SOURCES = 'sources';
/** Enough for the inbox to outrun a function, so that a backlog waits in the function's topic, sorted by key. */
const RECORDS_PER_TURN = 32;
/** For a function that applies many events of a key at once. With 500 jobs, it holds about ten runs of the next one. */
const READ_AHEAD_BYTES = 24 * 1024 * 1024;

/** Consumes the topic of each function that runs here, and routes inbox and source records to the functions' topics. */
export function startWorker(host: Host, bus: Bus, delivery: Delivery, sourceTopics: string[]): void {
  for (const { name, runAll } of host.functions) {
    const readAheadBytes = runAll && READ_AHEAD_BYTES;
    bus.consume({ channel: name, byKey: true, readAheadBytes, onBatch: handlerFor(host, delivery, name) });
  }
  bus.consume({ channel: INBOX, topics: sourceTopics, onBatch: handlerFor(host, delivery, INBOX) });
}

/**
 * Under Knative, forwards records from source topics to the Broker. A KafkaSource would not do: one record that it
 * cannot turn into a request blocks its partition, and it cannot send a token.
 */
export function readSourceTopics(host: Host, bus: Bus, delivery: Delivery, topics?: string[]): void {
  bus.consume({ channel: SOURCES, topics, withoutOwnTopic: true, onBatch: handlerFor(host, delivery, SOURCES) });
}

/** Applies the events of the function that the channel is named for, and queues any other. */
function handlerFor(host: Host, delivery: Delivery, channel: string): BatchHandler {
  async function jobsIn(record: Received, signal: AbortSignal): Promise<Job[]> {
    if ('invalid' in record) {
      await delivery.refuse({ source: `/kafka/${record.origin}`, text: record.raw }, record.invalid, signal);
      return [];
    }
    try {
      return delivery.jobsFor(record.event);
    } catch (error) {
      if (!(error instanceof InvalidInput)) host.log.error({ id: record.event.id }, 'an event could not be read');
      await delivery.refuse(record.event, error, signal);
      return [];
    }
  }

  return async (records, signal): Promise<void> => {
    const jobs: Job[] = [];
    for (const [index, record] of records.entries()) {
      // Yield regularly, or validating a large batch would block every other function.
      if (index % RECORDS_PER_TURN === RECORDS_PER_TURN - 1)
        await (jobs.at(-1)?.fn.runAll ? yieldToUrgent() : yieldTurn());
      await yieldIfDue();
      jobs.push(...(await jobsIn(record, signal)));
    }
    await delivery.submit(
      jobs.filter(({ fn }) => fn.name !== channel),
      signal,
    );
    await delivery.applyAll(
      jobs.filter(({ fn }) => fn.name === channel),
      signal,
    );
  };
}
