import * as z from 'zod';
import { PartlyUnavailable } from '../../util/errors.ts';
import { exchange } from './http.ts';
import type { OAuthSettings } from './settings.ts';

const SERVER = "Nessie's OAuth2 server";
const RENEW_AFTER_SHARE = 0.8;

const grant = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.coerce.number().optional() });
// Only the standard codes are repeated: any other text might echo the request.
const refusal = z.object({
  error: z.enum([
    'invalid_request',
    'invalid_client',
    'unauthorized_client',
    'unsupported_grant_type',
    'invalid_scope',
  ]),
});

/** OAuth2 client credentials. One token serves until it nears its end or is refused. */
export class Login {
  private cached?: { token: string; renewAt: number };

  constructor(private readonly settings: OAuthSettings) {}

  async token(refused?: string): Promise<string> {
    if (!this.cached || this.cached.token === refused || Date.now() >= this.cached.renewAt)
      this.cached = await this.logIn();
    return this.cached.token;
  }

  private async logIn(): Promise<{ token: string; renewAt: number }> {
    const { tokenUrl, clientId, clientSecret, scope } = this.settings;
    const basic = Buffer.from([clientId, clientSecret].map(encodeURIComponent).join(':')).toString('base64');
    const { status, json } = await exchange(
      SERVER,
      tokenUrl,
      { authorization: `Basic ${basic}`, 'content-type': 'application/x-www-form-urlencoded' },
      new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }).toString(),
    );
    const granted = grant.safeParse(json).data;
    if (status !== 200 || !granted) {
      const reason = refusal.safeParse(json).data?.error ?? 'and no token';
      throw new PartlyUnavailable(`${SERVER} at ${new URL(tokenUrl).origin} answered ${status} ${reason}`);
    }
    const lifeMs = (granted.expires_in || Number.POSITIVE_INFINITY) * 1000;
    return { token: granted.access_token, renewAt: Date.now() + lifeMs * RENEW_AFTER_SHARE };
  }
}
