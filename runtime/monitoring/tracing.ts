import type { Logger } from 'pino';
import { type Env, setting, urlSetting } from '../../shared/util/env.ts';
import type { Tracing } from './spans.ts';

export type { Tracing };

/** Undefined unless an OTLP endpoint is set. Only then is the SDK loaded. */
export async function openTracing(env: Env, log: Logger): Promise<Tracing | undefined> {
  const lowered = (name: string): string | undefined => setting(env, name)?.toLowerCase();
  const [own, shared] = ['OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'OTEL_EXPORTER_OTLP_ENDPOINT'];
  const name = [own, shared].find((candidate) => setting(env, candidate));
  const exporters = (lowered('OTEL_TRACES_EXPORTER') ?? 'otlp').split(/\s*,\s*/);
  if (!name || !exporters.includes('otlp') || lowered('OTEL_SDK_DISABLED') === 'true') return undefined;
  // Only warn: an operator may set gRPC for a whole cluster, which is no reason to stop feeding the catalog.
  if ((lowered('OTEL_EXPORTER_OTLP_TRACES_PROTOCOL') ?? lowered('OTEL_EXPORTER_OTLP_PROTOCOL')) === 'grpc') {
    log.warn(
      "Tracing is off: Lakeline sends OTLP over HTTP. Set the protocol to http/protobuf, and the collector's HTTP port",
    );
    return undefined;
  }
  const base = urlSetting(env, name);
  const url = name === own ? (setting(env, own) as string) : `${base}/v1/traces`;
  return new (await import('./spans.ts')).Tracing((await import('./provider.ts')).openProvider(url, log));
}
