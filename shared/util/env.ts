import { SettingsError } from './errors.ts';

export type Env = Record<string, string | undefined>;

/** An empty variable counts as unset. A value from a Secret or a file often ends in a newline. */
export function setting(env: Env, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

/** The value is never repeated in an error, as it may hold a secret. */
export function parsedUrlSetting(env: Env, name: string): URL | undefined {
  const text = setting(env, name);
  if (text === undefined) return undefined;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new SettingsError(`${name} must be an http:// or https:// URL`);
  if (url.username || url.password) throw new SettingsError(`${name} must not hold a user name or password`);
  return url;
}

/** A base URL, without its query or a last slash. */
export function urlSetting(env: Env, name: string): string | undefined {
  const url = parsedUrlSetting(env, name);
  return url && url.origin + url.pathname.replace(/\/+$/, '');
}

export function tokenSetting(env: Env, name: string): string | undefined {
  const token = setting(env, name);
  if (token !== undefined && !/^[!-~]+$/.test(token)) throw new SettingsError(`${name} must be one word of ASCII`);
  return token;
}
