import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Json } from './catalog.ts';

export interface Posted {
  path: string;
  headers: IncomingHttpHeaders;
  data: Json;
}

/** Takes notices. `taken` holds those that it answered with success. */
export async function startSink() {
  const sink = {
    url: '',
    taken: [] as Posted[],
    seen: [] as Posted[],
    answer: (_posted: Posted): number | Promise<number> => 202,
    close: () => {
      server.close();
      server.closeAllConnections();
    },
  };
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const posted = { path: request.url ?? '', headers: request.headers, data: await json(request) };
    sink.seen.push(posted);
    const status = await sink.answer(posted);
    if (status < 300) sink.taken.push(posted);
    response.writeHead(status).end(`Sent with ${request.headers.authorization}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  sink.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return sink;
}
