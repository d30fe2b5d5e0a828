import type { LogEntry } from 'kafkajs';
import type { Logger } from 'pino';
import { messageOf } from '../../shared/util/errors.ts';

// kafkajs logs each retry and rebalance as an error. The publisher and consumer report those that matter, once.
const RETRYING_PARTS = ['Connection', 'BrokerPool', 'Producer', 'Consumer'];
const ROUTINE = /rebalancing/;

/** Passes a kafkajs entry on to pino, with only fields that cannot hold a credential or a record. */
export function forwardLogEntry(log: Logger, { namespace, label, log: entry }: LogEntry): void {
  if (label === 'DEBUG') return;
  const { broker, groupId, topic, partition, error } = entry;
  const message = messageOf(entry.message);
  const isRoutine = label === 'INFO' || RETRYING_PARTS.includes(namespace) || ROUTINE.test(message);
  const reason = error === undefined ? undefined : messageOf(error);
  log[isRoutine ? 'debug' : 'warn']({ kafkajs: namespace, broker, groupId, topic, partition, reason }, message);
}
