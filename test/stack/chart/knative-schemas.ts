// Knative's webhooks check these. Its CRDs alone let through a mistyped delivery, duration, schedule or annotation.
import * as z from 'zod';
import {
  container,
  labels,
  name,
  object,
  pod,
  podAnnotations,
  probe,
  probeTimes,
  secretKeyRef,
} from './kubernetes-schemas.ts';

const RESERVED_VARIABLES = ['PORT', 'K_SERVICE', 'K_CONFIGURATION', 'K_REVISION'];

const count = z.string().regex(/^\d+$/);
const topic = z.string().regex(/^[\w.-]{1,249}$/);
const bootstrapServers = z.array(z.string().regex(/^[\w.-]+:\d+$/)).min(1);
const timeout = z.int().positive().max(600);

function destination(apiVersion: string, kind: string) {
  return z.strictObject({ ref: z.strictObject({ apiVersion: z.literal(apiVersion), kind: z.literal(kind), name }) });
}
const service = destination('serving.knative.dev/v1', 'Service').extend({ audience: z.string().optional() });
const delivery = z.strictObject({
  retry: z.int().nonnegative(),
  backoffPolicy: z.enum(['linear', 'exponential']),
  backoffDelay: z.string().regex(/^PT\d+S$/),
  deadLetterSink: destination('eventing.knative.dev/v1alpha1', 'KafkaSink'),
});

const server = container
  .extend({
    ports: z.tuple([z.strictObject({ containerPort: z.literal(8080) })]),
    livenessProbe: probe('/health/liveness').extend(probeTimes),
    readinessProbe: probe('/health/readiness'),
  })
  .refine(({ env }) => !env.some((variable) => RESERVED_VARIABLES.includes(variable.name)), 'a variable is reserved');

export const KNATIVE_SCHEMAS: Record<string, z.ZodType> = {
  KnativeService: object('serving.knative.dev/v1', {
    spec: z.strictObject({
      template: z.strictObject({
        metadata: z.strictObject({
          labels,
          annotations: podAnnotations.extend({
            'autoscaling.knative.dev/min-scale': count,
            'autoscaling.knative.dev/max-scale': count,
            'autoscaling.knative.dev/scale-down-delay': z.string().regex(/^\d+[smh]$/),
            'autoscaling.knative.dev/target': count.optional(),
          }),
        }),
        spec: pod.extend({
          timeoutSeconds: timeout,
          responseStartTimeoutSeconds: timeout,
          containers: z.tuple([server]),
        }),
      }),
    }),
  }),
  Broker: object(
    'eventing.knative.dev/v1',
    {
      spec: z.strictObject({
        config: z.strictObject({ apiVersion: z.literal('v1'), kind: z.literal('ConfigMap'), name, namespace: name }),
      }),
    },
    z.strictObject({
      'eventing.knative.dev/broker.class': z.literal('Kafka'),
      'kafka.eventing.knative.dev/external.topic': topic,
    }),
  ),
  Trigger: object(
    'eventing.knative.dev/v1',
    {
      spec: z.strictObject({
        broker: name,
        filter: z.strictObject({ attributes: z.strictObject({ type: z.string() }) }),
        subscriber: service,
        delivery,
      }),
    },
    z.strictObject({ 'kafka.eventing.knative.dev/delivery.order': z.literal('ordered') }),
  ),
  // With numPartitions, Knative would own the topic and delete it.
  KafkaSink: object('eventing.knative.dev/v1alpha1', {
    spec: z.strictObject({
      topic,
      bootstrapServers,
      contentMode: z.literal('binary'),
      auth: z.strictObject({ secret: z.strictObject({ ref: z.strictObject({ name }) }) }).optional(),
    }),
  }),
  KafkaSource: object('sources.knative.dev/v1', {
    spec: z.strictObject({
      bootstrapServers,
      topics: z.array(topic).min(1),
      consumerGroup: topic,
      initialOffset: z.literal('earliest'),
      ordering: z.literal('ordered'),
      sink: service,
      delivery: delivery.partial({ deadLetterSink: true }),
      net: z
        .strictObject({
          tls: z.strictObject({
            enable: z.boolean(),
            caCert: secretKeyRef.optional(),
            cert: secretKeyRef.optional(),
            key: secretKeyRef.optional(),
          }),
          sasl: z.strictObject({
            enable: z.boolean(),
            type: secretKeyRef.optional(),
            user: secretKeyRef.optional(),
            password: secretKeyRef.optional(),
          }),
        })
        .optional(),
    }),
  }),
  EventPolicy: object('eventing.knative.dev/v1alpha1', {
    spec: z.strictObject({
      to: z.tuple([destination('eventing.knative.dev/v1', 'Broker'), delivery.shape.deadLetterSink]),
      from: z.array(z.strictObject({ sub: z.string().regex(/^system:serviceaccount:[^*]+\*?$/) })).min(1),
    }),
  }),
  PingSource: object('sources.knative.dev/v1', {
    spec: z.strictObject({
      schedule: z.string().regex(/^((\*(\/[1-9]\d?)?|[1-5]?\d) ){2,3}\* \* \*$/),
      contentType: z.literal('application/json'),
      data: z.string(),
      sink: service,
    }),
  }),
};
