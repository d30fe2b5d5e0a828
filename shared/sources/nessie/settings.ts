import { SettingsError } from '../../util/errors.ts';

type Env = Record<string, string | undefined>;

export interface OAuthSettings {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
}

export interface NessieSettings {
  /** Ends in `/api/v2`. */
  api: string;
  token?: string;
  oauth?: OAuthSettings;
}

export function isNessieSet(env: Env): boolean {
  return textOf(env, 'NESSIE_URL') !== undefined;
}

/** No value is repeated in an error, as it may hold a secret. */
export function readNessieSettings(env: Env): NessieSettings {
  const url = urlOf(env, 'NESSIE_URL');
  if (!url) throw new SettingsError('Set NESSIE_URL, such as http://localhost:19120');
  const token = textOf(env, 'NESSIE_TOKEN');
  if (token !== undefined && !/^[!-~]+$/.test(token)) throw new SettingsError('NESSIE_TOKEN must be one word of ASCII');
  const oauth = oauthIn(env);
  if (token && oauth) throw new SettingsError('Set either NESSIE_TOKEN or the NESSIE_OAUTH2 settings, not both');
  const base = url.pathname.replace(/(\/api(\/v[12])?|\/iceberg)?\/*$/, '');
  return { api: `${url.origin}${base}/api/v2`, token, oauth };
}

function oauthIn(env: Env): OAuthSettings | undefined {
  const tokenUrl = urlOf(env, 'NESSIE_OAUTH2_TOKEN_URL')?.href;
  const [clientId, clientSecret] = [textOf(env, 'NESSIE_OAUTH2_CLIENT_ID'), textOf(env, 'NESSIE_OAUTH2_CLIENT_SECRET')];
  if (tokenUrl && clientId && clientSecret) {
    return { tokenUrl, clientId, clientSecret, scope: textOf(env, 'NESSIE_OAUTH2_SCOPE') };
  }
  if (!tokenUrl && !clientId && !clientSecret) return undefined;
  throw new SettingsError(
    'Set all of NESSIE_OAUTH2_TOKEN_URL, NESSIE_OAUTH2_CLIENT_ID and NESSIE_OAUTH2_CLIENT_SECRET',
  );
}

function urlOf(env: Env, name: string): URL | undefined {
  const text = textOf(env, name);
  if (text === undefined) return undefined;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new SettingsError(`${name} must be an http:// or https:// URL`);
  if (url.username || url.password) throw new SettingsError(`${name} must not hold a user name or password`);
  return url;
}

function textOf(env: Env, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}
