import { createHash, timingSafeEqual } from 'node:crypto';
import { isIPv4 } from 'node:net';
import type { MiddlewareHandler } from 'hono';

export function isLoopback(host: string): boolean {
  return host.toLowerCase() === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
}

/** Hashes have one length, so the comparison takes the same time whatever was sent. */
export function requireToken(token: string): MiddlewareHandler {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  const expected = hash(token);
  return async (context, next): Promise<Response | undefined> => {
    const presented = /^bearer +(\S+)$/i.exec(context.req.header('authorization')?.trim() ?? '')?.[1] ?? '';
    if (timingSafeEqual(hash(presented), expected)) return next().then(() => undefined);
    return context.json({ error: 'Send LAKELINE_TOKEN as a bearer token' }, 401, { 'www-authenticate': 'Bearer' });
  };
}
