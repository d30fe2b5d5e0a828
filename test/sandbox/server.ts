import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { SandboxOptions } from './model.ts';
import { createSandbox, type Sandbox } from './sandbox.ts';

export interface RunningSandbox {
  /** Without `/api`. */
  url: string;
  sandbox: Sandbox;
  close(): Promise<void>;
}

/** Serves a new sandbox, on loopback only: its password and tokens are no secret. */
export async function startSandbox(port: number = 0, options: SandboxOptions = {}): Promise<RunningSandbox> {
  const sandbox = createSandbox(options);
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    serve(sandbox, request, response).catch(() => response.destroy());
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    sandbox,
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function serve(sandbox: Sandbox, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { status, headers, body } = await sandbox.handleInTime({
    method: request.method ?? 'GET',
    path: request.url ?? '/',
    headers: Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)])),
    body: await text(request),
  });
  response.writeHead(status, headers).end(body);
}
