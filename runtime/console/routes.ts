import { Hono } from 'hono';
import type { Host } from '../delivery.ts';

export function consoleRoutes(_host: Host): Hono {
  return new Hono();
}
