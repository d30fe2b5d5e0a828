import type { LakeEvent } from './envelope.ts';

/** The type that Knative's KafkaSource gives a record that is no CloudEvent. */
export const PLAIN_KAFKA_RECORD = 'dev.knative.kafka.event';

/** CloudEvents' distributed tracing extension, whose attributes are named as the W3C's headers are. */
export function withTraceOf(carrier: Record<string, string> | undefined, event: LakeEvent): LakeEvent {
  if (!carrier?.traceparent || event.extensions?.traceparent) return event;
  const { traceparent, tracestate } = carrier;
  return { ...event, extensions: { ...event.extensions, traceparent, ...(tracestate && { tracestate }) } };
}

/** False for what came as no CloudEvent, and so has an id that its sender never saw. */
export function hasSendersId({ type }: LakeEvent): boolean {
  return type !== PLAIN_KAFKA_RECORD && !type.startsWith('io.lakeline.');
}

/** An event that was found inside another stays in its trace, and can be found in the log by its id. */
export function foundIn(outer: LakeEvent, inner: LakeEvent): LakeEvent {
  const traced = withTraceOf(outer.extensions, inner);
  if (inner.id === outer.id || !hasSendersId(outer)) return traced;
  return { ...traced, extensions: { ...traced.extensions, originid: outer.id } };
}
