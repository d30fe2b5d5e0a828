import type { Handler } from 'hono';
import { getCookie } from 'hono/cookie';
import type { Access } from '../access/access.ts';

/** For nginx's `auth_request`. It takes no bearer token, and tells a stranger nothing but no. */
export function gate(access: Access, cookie: string): Handler {
  return async (context): Promise<Response> => {
    const login = getCookie(context, cookie)?.replace(/^bearer /i, '');
    const status = login && (await access.admits(login)) ? 204 : 403;
    return new Response(null, { status, headers: { 'cache-control': 'no-store' } });
  };
}
