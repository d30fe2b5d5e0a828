import { randomBytes } from 'node:crypto';
import type { Context } from 'hono';
import { getCookie } from 'hono/cookie';
import { EncryptJWT, jwtDecrypt } from 'jose';
import { InvalidInput } from '../../events/errors.ts';
import { checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Ledger } from '../../shared/ledger/ledger.ts';
import type { Access } from '../access/access.ts';
import type { Caller } from '../access/caller.ts';

const COOKIE = 'lakeline_session';
const LIFETIME_SECONDS = 12 * 60 * 60;
/** Browsers silently drop a larger cookie. */
const LARGEST_COOKIE = 4000;
/** Names the cookies' encryption key in the ledger, where all replicas share it. */
const KEY = 'console session key';

/** The cookie holds the token, encrypted. It is checked at each request, so a session ends when its token does. */
export async function callerOf(
  context: Context,
  access: Access,
  ledger: Ledger,
): Promise<{ caller?: Caller; hasSession: boolean }> {
  const bearer = /^bearer +(\S+)$/i.exec(context.req.header('authorization')?.trim() ?? '')?.[1];
  const caller = await access.identify(bearer ?? '');
  const sealed = getCookie(context, COOKIE);
  if (caller || !sealed) return { caller, hasSession: false };
  const key = await storedKey(ledger);
  const opened = key && (await jwtDecrypt<{ token: string }>(sealed, key).catch(() => undefined));
  return { caller: opened && (await access.identify(opened.payload.token)), hasSession: true };
}

export async function startSession(context: Context, ledger: Ledger, token: string): Promise<void> {
  const sealed = await new EncryptJWT({ token })
    .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
    .setExpirationTime(`${LIFETIME_SECONDS}s`)
    .encrypt((await storedKey(ledger)) ?? (await firstKey(ledger)));
  if (sealed.length > LARGEST_COOKIE) throw new InvalidInput('That token is too long to be kept in a cookie.');
  setCookie(context, sealed, LIFETIME_SECONDS);
}

export function endSession(context: Context): void {
  setCookie(context, '', 0);
}

/** No Path is set, so the browser uses the request's directory: the console's, under any proxy prefix. */
function setCookie({ req, header }: Context, value: string, seconds: number): void {
  const isSecure = [req.header('origin'), req.header('x-forwarded-proto')].some((text) => text?.startsWith('https'));
  header('set-cookie', `${COOKIE}=${value}; Max-Age=${seconds}; HttpOnly; SameSite=Lax${isSecure ? '; Secure' : ''}`);
}

async function storedKey(ledger: Ledger): Promise<Buffer | undefined> {
  const key = await readCheckpoint<string>(ledger, KEY);
  return key === undefined ? undefined : Buffer.from(key, 'hex');
}

function firstKey(ledger: Ledger): Promise<Buffer> {
  return ledger.withLocks([KEY], async (lock) => {
    const key = (await storedKey(ledger)) ?? randomBytes(32);
    await lock.commit([checkpoints.put({ key: KEY, state: key.toString('hex') })]);
    return key;
  });
}
