// Parses each event as JSON, and keeps nothing.
import { serve } from '@hono/node-server';
import { Hono } from 'hono';

const app = new Hono().post('*', async ({ req }) => {
  await req.json();
  return new Response(null, { status: 202 });
});
serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }, ({ port }) => console.log(`http://127.0.0.1:${port}`));
