import { type Context, Hono } from 'hono';
import type { Access } from '../access/access.ts';
import type { Host } from '../delivery/host.ts';

/** The console has its own sign-in, and its code is loaded at the first visit. */
export function consoleRoutes(host: Host, access: Access): Hono {
  let app: Promise<Pick<Hono, 'fetch'>> | undefined;
  return new Hono().all('/console/*', async ({ req }: Context) => {
    app ??= import('./app.ts').then(({ consoleApp }) => consoleApp(host, access));
    return (await app).fetch(req.raw);
  });
}
