// Attributes hold names, ids and statuses. Never a header, a query, a body or an error's text.
import {
  type Context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { globalErrorHandler, W3CTraceContextPropagator } from '@opentelemetry/core';
import type { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import type { LakeEvent } from '../../events/envelope.ts';
import type { Reply, Transport } from '../../shared/catalog/transport.ts';
import type { EventOutcome } from './metrics.ts';

/** With these statuses the path may not be one of our routes, so it is kept out of the span. */
const BEFORE_ROUTING = [401, 403, 404, 429];

type Carrier = Record<string, string | undefined>;

export class Tracing {
  private readonly contexts: AsyncLocalStorageContextManager = new AsyncLocalStorageContextManager();
  private readonly w3c: W3CTraceContextPropagator = new W3CTraceContextPropagator();
  private readonly tracer: Tracer;

  constructor(private readonly provider: BasicTracerProvider) {
    this.tracer = provider.getTracer('lakeline');
  }

  request({ method, headers, url }: Request, answer: () => Promise<Response>): Promise<Response> {
    const prefix = headers.has('traceparent') ? '' : 'ce-';
    const header = (name: string): string | undefined => headers.get(prefix + name) ?? undefined;
    const parent = this.extract({ traceparent: header('traceparent'), tracestate: header('tracestate') });
    const attributes = { 'http.request.method': method };
    const span = this.tracer.startSpan(method, { kind: SpanKind.SERVER, attributes }, parent);
    return this.within(span, async () => {
      const response = await answer();
      const { pathname } = new URL(url);
      if (!BEFORE_ROUTING.includes(response.status)) {
        span.updateName(`${method} ${pathname}`).setAttribute('url.path', pathname);
      }
      noteStatus(span, response.status);
      return response;
    });
  }

  /** Starts a producer span for each event, and passes `send` the events with that span's trace context. */
  async publish(name: string, events: LakeEvent[], send: (events: LakeEvent[]) => Promise<void>): Promise<void> {
    const spans = events.map((event) => this.startFor(`publish ${name}`, SpanKind.PRODUCER, event));
    const marked = events.map((event, index) => {
      const { tracestate: _, ...extensions } = event.extensions ?? {};
      return { ...event, extensions: this.inject(spans[index] as Span, extensions) };
    });
    try {
      await send(marked);
    } catch (error) {
      for (const span of spans) noteError(span, error);
      throw error;
    } finally {
      for (const span of spans) span.end();
    }
  }

  process(name: string, event: LakeEvent, task: () => Promise<EventOutcome>): Promise<void> {
    const span = this.startFor(`process ${name}`, SpanKind.CONSUMER, event);
    return this.within(span, async () => {
      const outcome = await task();
      span.setAttribute('lakeline.outcome', outcome);
      if (outcome === 'parked') span.setStatus({ code: SpanStatusCode.ERROR });
    });
  }

  traceIdOf(event: LakeEvent): string | undefined {
    return trace.getSpanContext(this.parentOf(event))?.traceId;
  }

  /** Traces calls to the catalog. A call outside any request or event gets no span. */
  transport(inner: Transport): Transport {
    return {
      close: (): Promise<void> => inner.close(),
      send: (call): Promise<Reply> => {
        const parent = this.contexts.active();
        if (!trace.getSpan(parent)) return inner.send(call);
        const [path = ''] = call.path.split('?');
        const attributes = { 'http.request.method': call.method, 'url.path': path, 'peer.service': 'openmetadata' };
        const name = `${call.method} /${path.split('/')[1]}`;
        const span = this.tracer.startSpan(name, { kind: SpanKind.CLIENT, attributes }, parent);
        return this.within(span, async () => {
          const reply = await inner.send({ ...call, headers: this.inject(span, { ...call.headers }) });
          noteStatus(span, reply.status);
          return reply;
        });
      },
    };
  }

  /** Sends the spans that are left. The exporter's own timeout bounds the wait. */
  close(): Promise<void> {
    return this.provider.shutdown().catch((error: Error) => globalErrorHandler(error));
  }

  private startFor(name: string, kind: SpanKind, event: LakeEvent): Span {
    const [parent, active] = [this.parentOf(event), this.contexts.active()];
    const carriedBy = parent === active ? undefined : trace.getSpanContext(active);
    const attributes = { 'cloudevents.event_id': event.id, 'cloudevents.event_type': event.type };
    return this.tracer.startSpan(name, { kind, attributes, links: carriedBy ? [{ context: carriedBy }] : [] }, parent);
  }

  /** An event's own trace takes precedence over that of the request carrying it. In one trace, the active span wins. */
  private parentOf({ extensions = {} }: LakeEvent): Context {
    const [own, active] = [this.extract(extensions), this.contexts.active()];
    const [ownSpan, activeSpan] = [trace.getSpanContext(own), trace.getSpanContext(active)];
    const isSameTrace = ownSpan?.traceId === activeSpan?.traceId && ownSpan?.traceFlags === activeSpan?.traceFlags;
    return !ownSpan || isSameTrace ? active : own;
  }

  private async within<Result>(span: Span, task: () => Promise<Result>): Promise<Result> {
    try {
      return await this.contexts.with(trace.setSpan(ROOT_CONTEXT, span), task);
    } catch (error) {
      noteError(span, error);
      throw error;
    } finally {
      span.end();
    }
  }

  private extract(carrier: Carrier): Context {
    return this.w3c.extract(ROOT_CONTEXT, carrier, defaultTextMapGetter);
  }

  private inject(span: Span, carrier: Record<string, string>): Record<string, string> {
    this.w3c.inject(trace.setSpan(ROOT_CONTEXT, span), carrier, defaultTextMapSetter);
    return carrier;
  }
}

/** A 404 or 409 from the catalog is an ordinary answer. */
function noteStatus(span: Span, status: number): void {
  span.setAttribute('http.response.status_code', status);
  if (status >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
}

function noteError(span: Span, error: unknown): void {
  span
    .setStatus({ code: SpanStatusCode.ERROR })
    .setAttribute('error.type', error instanceof Error ? error.name : '_OTHER');
}
