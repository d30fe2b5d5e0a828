import type { HonoRequest, MiddlewareHandler } from 'hono';
import { type Env, setting } from '../../shared/util/env.ts';
import { type Access, isLoopback } from '../access/access.ts';
import { Forbidden } from '../access/caller.ts';

/** CSRF check: rejects a form that a browser sent from another origin. Other clients send neither header, and pass. */
export function refuseOtherSites(access: Access, env: Env): MiddlewareHandler {
  const isForThisMachine =
    access.open &&
    isLoopback(setting(env, 'HOST') ?? '127.0.0.1') &&
    setting(env, 'LAKELINE_ALLOW_ANONYMOUS')?.toLowerCase() !== 'true';
  return ({ req }, next): Promise<void> => {
    const header = req.header('origin');
    const origin = header !== undefined && URL.canParse(header) ? new URL(header) : undefined;
    const site = req.header('sec-fetch-site');
    // Over plain HTTP to another machine, a browser sends Origin but no Sec-Fetch-Site.
    const isOurs = site ? site === 'same-origin' : header === undefined || hostsOf(req).includes(origin?.host ?? '');
    if (!isOurs) {
      throw new Forbidden(
        'This form came from another site, so nothing was done. If it did not, have the proxy pass on the Host header, with its port.',
      );
    }
    // DNS rebinding: any site can point its own name at 127.0.0.1, and then counts as same-origin.
    if (isForThisMachine && origin && !isLoopback(origin.hostname.replace(/^\[|\]$/g, ''))) {
      throw new Forbidden(
        'With no token set, buttons work only at localhost. Set LAKELINE_TOKEN, or LAKELINE_ALLOW_ANONYMOUS=true.',
      );
    }
    return next();
  };
}

function hostsOf(req: HonoRequest): string[] {
  const hosts = [req.header('host'), req.header('x-forwarded-host')?.split(',')[0]];
  return hosts.flatMap((host) => host?.trim().toLowerCase() || []);
}
