// Stands in for an OpenTelemetry collector: takes OTLP over HTTP, and reads spans by the field numbers of trace.proto.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface CollectedSpan {
  service: string | number | undefined;
  name: string;
  traceId: string;
  id: string;
  parentId: string;
  linkedTraces: string[];
  attributes: Record<string, string | number>;
  failed: boolean;
}

/** For the test that is running. */
export async function startCollector() {
  const spans: CollectedSpan[] = [];
  const requests: { path?: string; headers: IncomingHttpHeaders; body: Buffer }[] = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    requests.push({ path: request.url, headers: request.headers, body });
    spans.push(...spansIn(body));
    response.writeHead(200, { 'content-type': 'application/x-protobuf' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  /** From the first span that was collected down to this one, as `service: name`, after the id of the remote parent. */
  function pathTo(span: CollectedSpan): string[] {
    const parent = spans.find(({ id, traceId }) => id === span.parentId && traceId === span.traceId);
    return [...(parent ? pathTo(parent) : [span.parentId]), `${span.service}: ${span.name}`];
  }
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, spans, requests, pathTo };
}

function spansIn(body: Buffer): CollectedSpan[] {
  return new Message(body).messages(1).flatMap((ofResource) =>
    ofResource
      .messages(2)
      .flatMap((ofScope) => ofScope.messages(2))
      .map((span) => ({
        service: attributesIn(ofResource.messages(1)[0]?.messages(1))['service.name'],
        name: span.text(5),
        traceId: span.text(1, 'hex'),
        id: span.text(2, 'hex'),
        parentId: span.text(4, 'hex'),
        linkedTraces: span.messages(13).map((link) => link.text(1, 'hex')),
        attributes: attributesIn(span.messages(9)),
        failed: span.messages(15)[0]?.number(3) === 2,
      })),
  );
}

function attributesIn(pairs: Message[] = []): Record<string, string | number> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [value] = pair.messages(2);
      return [pair.text(1), value?.number(3) ?? value?.text(1) ?? ''];
    }),
  );
}

class Message {
  private readonly fields: [number, number | Buffer][] = [];

  constructor(bytes: Buffer) {
    let at = 0;
    const varint = (): number => {
      const byte = bytes.readUInt8(at++);
      return byte < 128 ? byte : byte - 128 + 128 * varint();
    };
    while (at < bytes.length) {
      const tag = varint();
      if ((tag & 7) === 0) this.fields.push([tag >> 3, varint()]);
      else {
        const length = (tag & 7) === 2 ? varint() : (tag & 7) === 1 ? 8 : 4;
        this.fields.push([tag >> 3, bytes.subarray(at, at + length)]);
        at += length;
      }
    }
  }

  messages(field: number): Message[] {
    return this.all(field).map((bytes) => new Message(bytes as Buffer));
  }

  text(field: number, encoding?: 'hex'): string {
    return (this.all(field)[0] as Buffer | undefined)?.toString(encoding) ?? '';
  }

  number(field: number): number | undefined {
    return this.all(field)[0] as number | undefined;
  }

  private all(field: number) {
    return this.fields.filter(([number]) => number === field).map(([, value]) => value);
  }
}
