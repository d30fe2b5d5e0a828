import { setGlobalErrorHandler } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { Logger } from 'pino';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf } from '../../shared/util/errors.ts';

/** The SDK reads the other OTEL_ settings itself: headers, TLS, sampler, batching and resource. */
export function openProvider(url: string, log: Logger): BasicTracerProvider {
  setGlobalErrorHandler((error) => log.warn({ reason: messageOf(error) }, 'Spans could not be exported'));
  const resource = defaultResource()
    .merge(resourceFromAttributes({ 'service.name': manifest.name, 'service.version': manifest.version }))
    .merge(detectResources({ detectors: [envDetector] }));
  return new BasicTracerProvider({
    resource,
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))],
  });
}
