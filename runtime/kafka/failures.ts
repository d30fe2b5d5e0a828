import { messageOf } from '../../shared/util/errors.ts';

type Failure = Error & { type?: string; retriable?: boolean; errors?: unknown[] };

/** kafkajs wraps an error once for each retry loop that it passes through. */
function rootCause(error: unknown): Failure {
  if (!(error instanceof Error)) return new Error(String(error));
  const inner = error.cause ?? (error as Failure).errors?.[0];
  return inner instanceof Error ? rootCause(inner) : error;
}

export function describeFailure(error: unknown): string {
  return messageOf(rootCause(error));
}

/** Whether the broker answered with one of these error codes. */
export function hasErrorCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes(rootCause(error).type ?? '');
}

/** Whether the broker's answer will stay the same until a person acts, as with a missing permission. */
export function isRefusal(error: unknown): boolean {
  const { type, retriable } = rootCause(error);
  // These errors only mean that the broker lost a producer's state. A new producer succeeds.
  const isAboutProducerState = /SEQUENCE|PRODUCER/.test(type ?? '');
  return type !== undefined && retriable === false && !isAboutProducerState;
}

/** Whether the fault lies in this process, such as a batch that cannot be decoded, and not in the cluster. */
export function isLocalFault(error: unknown): boolean {
  const { name } = rootCause(error);
  return !name.startsWith('KafkaJS') || name === 'KafkaJSNotImplemented';
}
