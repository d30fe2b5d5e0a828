import { createHash, timingSafeEqual } from 'node:crypto';
import { isIPv4 } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { SettingsError } from '../../shared/errors.ts';
import { secretIn } from '../../shared/secret-file.ts';
import { type Env, setting, tokenSetting } from '../settings.ts';
import { LINEAGE_PATHS } from './lineage.ts';

/** Guards every route but health. Undefined when no token is set, which needs consent beyond loopback. */
export function accessGuard(env: Env, hostname: string, allowAnonymous: boolean): MiddlewareHandler | undefined {
  const token = tokenSetting(env, 'LAKELINE_TOKEN');
  if (token === undefined) {
    const allowed = allowAnonymous || setting(env, 'LAKELINE_ALLOW_ANONYMOUS')?.toLowerCase() === 'true';
    if (allowed || isLoopback(hostname)) return undefined;
    throw new SettingsError(
      `Anyone who can reach ${hostname} could write to the catalog. Set LAKELINE_TOKEN, or LAKELINE_ALLOW_ANONYMOUS=true`,
    );
  }
  // Producers keep the token that they sent to OpenMetadata, and change only the URL.
  const fixed = tokenSetting(env, 'OPENMETADATA_TOKEN_LINEAGE');
  const file = setting(env, 'OPENMETADATA_TOKEN_LINEAGE_FILE');
  const lineageToken =
    fixed === undefined && file !== undefined ? secretIn(file) : async (): Promise<string | undefined> => fixed;
  return async (context, next): Promise<Response | undefined> => {
    const presented = /^bearer +(\S+)$/i.exec(context.req.header('authorization')?.trim() ?? '')?.[1] ?? '';
    if (
      matches(presented, token) ||
      (LINEAGE_PATHS.includes(context.req.path) && matches(presented, await lineageToken()))
    ) {
      return next().then(() => undefined);
    }
    return context.json({ error: 'Send LAKELINE_TOKEN as a bearer token' }, 401, { 'www-authenticate': 'Bearer' });
  };
}

function isLoopback(host: string): boolean {
  return host.toLowerCase() === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
}

/** Hashes have one length, so the comparison takes the same time whatever was sent. */
function matches(presented: string, token: string | undefined): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return token !== undefined && timingSafeEqual(hash(presented), hash(token));
}
