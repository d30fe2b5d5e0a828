import type { Server } from 'node:http';
import { createAdaptorServer } from '@hono/node-server';
import type { Access } from '../access/access.ts';
import type { Delivery } from '../delivery/delivery.ts';
import type { Host } from '../delivery/host.ts';
import { createApp } from './app.ts';

export function createServer(host: Host, delivery: Delivery, access: Access): Server {
  const server = createAdaptorServer({ fetch: createApp(host, delivery, access).fetch }) as Server;
  // Longer than senders keep an idle connection: MinIO tries only once, even on one that we are closing.
  server.keepAliveTimeout = 10 * 60_000;
  // For a request to arrive whole. Its length counts as held from the start, so a stalled sender must not keep it long.
  server.requestTimeout = 60_000;
  return server;
}
