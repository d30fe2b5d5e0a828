import pLimit, { type LimitFunction } from 'p-limit';
import { Agent, request } from 'undici';
import { messageOf, Unavailable } from '../errors.ts';
import { secretIn } from '../secret-file.ts';

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Below `/api/v1`, with its query. */
  path: string;
  body?: unknown;
  headers?: Record<string, string>;
}

export interface Reply {
  status: number;
  body: string;
}

/** Carries calls to the catalog. Throws `Unavailable` when it is down or refuses our login. */
export interface Transport {
  send(call: Call): Promise<Reply>;
  close(): Promise<void>;
}

export interface CatalogSettings {
  /** Ends in `/api/v1`. */
  url: string;
  token?: string;
  /** Holds the token when none is given. It may appear, or change, at any time. */
  tokenFile?: string;
  login?: { user: string; password: string };
}

const CALLS_IN_FLIGHT = 16;
const TIMEOUT_MS = 30_000;
const TRY_LATER: ReadonlySet<number> = new Set([408, 429, 502, 503, 504]);

export class HttpTransport implements Transport {
  private readonly agent: Agent = new Agent({ headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS });
  private readonly limit: LimitFunction = pLimit(CALLS_IN_FLIGHT);
  private readonly tokenInFile?: () => Promise<string | undefined>;
  private session: Promise<string> | undefined;

  constructor(
    private readonly settings: CatalogSettings,
    private readonly onCall: (method: string, status: number) => void = (): void => {},
  ) {
    if (settings.tokenFile !== undefined) this.tokenInFile = secretIn(settings.tokenFile);
  }

  async send(call: Call): Promise<Reply> {
    const token = await this.token();
    let reply = await this.exchange(call, token);
    if (reply.status === 401 && this.session) {
      // A login lasts an hour. Of the calls that find it expired, the first renews it.
      if ((await this.session) === token) this.session = undefined;
      reply = await this.exchange(call, await this.token());
    }
    if (reply.status === 401) throw new Unavailable('The catalog refuses our token (401). Check OPENMETADATA_TOKEN');
    return reply;
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }

  private async token(): Promise<string> {
    const token = this.settings.token ?? (await this.tokenInFile?.());
    if (token) return token;
    if (!this.settings.login) {
      const { tokenFile } = this.settings;
      throw new Unavailable(
        tokenFile
          ? `There is no token in ${tokenFile} yet`
          : 'Set OPENMETADATA_TOKEN, or OPENMETADATA_USER and OPENMETADATA_PASSWORD',
      );
    }
    this.session ??= this.logIn(this.settings.login);
    return this.session;
  }

  private async logIn(login: { user: string; password: string }): Promise<string> {
    const body = { email: login.user, password: Buffer.from(login.password).toString('base64') };
    const reply = await this.exchange({ method: 'POST', path: '/users/login', body }).catch((error: unknown) => {
      this.session = undefined;
      throw error;
    });
    if (reply.status === 200) return (JSON.parse(reply.body) as { accessToken: string }).accessToken;
    // A refusal stays remembered: repeating a wrong password locks the account.
    if (reply.status >= 500) this.session = undefined;
    throw new Unavailable(`The catalog refuses the login of ${login.user} (${reply.status})`);
  }

  private async exchange(call: Call, token?: string): Promise<Reply> {
    const reply = await this.limit(() => this.roundTrip(call, token)).catch((error: unknown) => {
      this.onCall(call.method, 0);
      throw new Unavailable(`The catalog at ${this.settings.url} is unreachable: ${messageOf(error)}`);
    });
    this.onCall(call.method, reply.status);
    if (TRY_LATER.has(reply.status)) throw new Unavailable(`The catalog answers ${reply.status}`);
    // A proxy's own page says nothing about the entity that we asked for.
    const notTheApi =
      reply.status === 404 ? !reply.body.startsWith('{') : reply.status < 400 && /^\s*</.test(reply.body);
    if (notTheApi || (reply.status >= 300 && reply.status < 400)) {
      throw new Unavailable(`${this.settings.url} does not answer as OpenMetadata's API (${reply.status})`);
    }
    return reply;
  }

  private async roundTrip({ method, path, body, headers }: Call, token?: string): Promise<Reply> {
    const response = await request(this.settings.url + path, {
      dispatcher: this.agent,
      method,
      body: body === undefined ? undefined : JSON.stringify(body),
      headers: {
        accept: 'application/json',
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...(token && { authorization: `Bearer ${token}` }),
        ...headers,
      },
    });
    return { status: response.statusCode, body: await response.body.text() };
  }
}
