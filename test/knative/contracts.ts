// Does the work of Knative's controller: it turns rendered objects into the contracts that the data plane reads.
// The fields are those of proto/contract.proto in Knative's source.
import { kindOf, ofKind, targetOf } from '../stack/chart/objects.ts';
import type { Json } from '../support/catalog.ts';

const DEFAULT_BACKOFF = 'PT1S';

export class Contracts {
  constructor(
    private readonly objects: Json[],
    private readonly receiverUrl: string,
    private readonly urlOfService: (name: string) => string,
  ) {}

  /** The resources of the receiver. */
  ingresses(): Json[] {
    return [...ofKind(this.objects, 'Broker'), ...ofKind(this.objects, 'KafkaSink')].map((object) => ({
      ...this.resourceOf(object),
      ingress: { path: pathOf(object), contentMode: contentModeOf(object) },
    }));
  }

  /** The resources of the Broker's dispatcher. */
  triggers(): Json[] {
    return ofKind(this.objects, 'Broker').map((broker) => ({
      ...this.resourceOf(broker),
      egresses: ofKind(this.objects, 'Trigger')
        .filter(({ spec }) => spec.broker === broker.metadata.name)
        .map((trigger) => {
          const { metadata, spec } = trigger;
          const order = metadata.annotations?.['kafka.eventing.knative.dev/delivery.order'] ?? 'unordered';
          return {
            ...this.egressOf(trigger, spec.subscriber, spec.delivery ?? broker.spec.delivery, order),
            consumerGroup: `knative-trigger-${metadata.namespace}-${metadata.name}`,
            ...(spec.filters ? { dialectedFilter: spec.filters.map(filterOf) } : { filter: spec.filter }),
            replyToOriginalTopic: {},
          };
        }),
    }));
  }

  /** The resources of the KafkaSources' dispatcher. Those that start at the end of their topics say so. */
  sources(initialOffset?: 'latest'): Json[] {
    return ofKind(this.objects, 'KafkaSource')
      .filter(({ spec }) => !initialOffset || spec.initialOffset !== 'earliest')
      .map((source) => {
        const { sink, delivery, ordering = 'ordered', consumerGroup, ceOverrides } = source.spec;
        return {
          ...this.resourceOf(source),
          cloudEventOverrides: ceOverrides,
          egresses: [{ ...this.egressOf(source, sink, delivery, ordering), consumerGroup, discardReply: {} }],
        };
      });
  }

  /** Where a Knative `{ref, uri}` leads. */
  addressOf(destination: Json): string {
    const target = destination.ref && targetOf(this.objects, destination);
    if (!target || URL.canParse(destination.uri)) {
      throw new Error(`${JSON.stringify(destination)} leads to no object of the release`);
    }
    const isService = kindOf(target) === 'KnativeService';
    const url = isService ? this.urlOfService(target.metadata.name) : this.receiverUrl + pathOf(target);
    return destination.uri ? new URL(destination.uri, url).href : url;
  }

  private resourceOf(object: Json): Json {
    const { kind, metadata, spec } = object;
    const servers: string =
      kind === 'Broker'
        ? targetOf(this.objects, { ref: spec.config }).data['bootstrap.servers']
        : spec.bootstrapServers.join(',');
    if (!/^127\.0\.0\.1:\d+$/.test(servers)) throw new Error(`${servers} is no server of this test`);
    const topics = spec.topics ?? [spec.topic ?? metadata.annotations['kafka.eventing.knative.dev/external.topic']];
    return { ...identityOf(object), topics, bootstrapServers: servers };
  }

  private egressOf(object: Json, destination: Json, delivery: Json, order: string): Json {
    const { retry, backoffPolicy, backoffDelay = DEFAULT_BACKOFF, timeout, deadLetterSink } = delivery ?? {};
    return {
      ...identityOf(object),
      destination: this.addressOf(destination),
      deliveryOrder: order.toUpperCase(),
      egressConfig: {
        retry,
        backoffPolicy: backoffPolicy === 'linear' ? 'Linear' : 'Exponential',
        backoffDelay: millisecondsIn(backoffDelay),
        timeout: timeout && millisecondsIn(timeout),
        deadLetter: deadLetterSink && this.addressOf(deadLetterSink),
      },
    };
  }
}

const pathOf = ({ metadata }: Json): string => `/${metadata.namespace}/${metadata.name}`;

function contentModeOf({ kind, spec }: Json): string {
  return kind === 'KafkaSink' && spec.contentMode === 'structured' ? 'STRUCTURED' : 'BINARY';
}

function identityOf({ apiVersion, kind, metadata: { namespace, name } }: Json): Json {
  const uid = `${kind}-${name}`;
  return { uid, reference: { uuid: uid, namespace, name, kind, groupVersion: apiVersion } };
}

function filterOf({ all, any, not, cesql, ...matches }: Json): Json {
  if (all || any) return { [all ? 'all' : 'any']: { filters: (all ?? any).map(filterOf) } };
  if (not) return { not: { filter: filterOf(not) } };
  if (cesql) return { cesql: { expression: cesql } };
  return Object.fromEntries(Object.entries(matches).map(([dialect, attributes]) => [dialect, { attributes }]));
}

function millisecondsIn(duration: string): number {
  const match = /^PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/.exec(duration);
  if (!match) throw new Error(`${duration} is no duration in hours, minutes and seconds`);
  const [, hours = 0, minutes = 0, seconds = 0] = match;
  return Math.round(1000 * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds)));
}
