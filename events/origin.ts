import type { LakeEvent } from './envelope.ts';

/** The type that Knative's KafkaSource gives a record that is no CloudEvent. */
export const PLAIN_KAFKA_RECORD = 'dev.knative.kafka.event';

/** CloudEvents' distributed tracing extension, whose attributes are named as the W3C's headers are. */
export function withTraceOf(carrier: Record<string, string> | undefined, event: LakeEvent): LakeEvent {
  if (!carrier?.traceparent || event.extensions?.traceparent) return event;
  const { traceparent, tracestate } = carrier;
  return { ...event, extensions: { ...event.extensions, traceparent, ...(tracestate && { tracestate }) } };
}

/** False if the input was not a CloudEvent: its id was made up on arrival, and the sender never saw it. */
export function hasSendersId({ type }: LakeEvent): boolean {
  return type !== PLAIN_KAFKA_RECORD && !type.startsWith('io.lakeline.');
}

/** Gives an event extracted from `outer` the same trace, and `outer`'s id as `originid` for searching the log. */
export function foundIn(outer: LakeEvent, inner: LakeEvent): LakeEvent {
  const traced = withTraceOf(outer.extensions, inner);
  if (inner.id === outer.id || !hasSendersId(outer)) return traced;
  return { ...traced, extensions: { ...traced.extensions, originid: outer.id } };
}
