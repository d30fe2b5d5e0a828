import { Agent, request } from 'undici';
import { messageOf, Throttled, Unavailable } from '../util/errors.ts';
import { secretIn } from '../util/secret-file.ts';
import { SHORT_TIMEOUT_MS, Triage } from '../util/triage.ts';
import { leaveWasmUnoptimised } from '../util/wasm.ts';
import { Throttle } from './throttle.ts';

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
  retryAfter?: string;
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
  callsInFlight?: number;
}

const CALLS_IN_FLIGHT = 16;
const LONGEST_PAUSE_MS = 60_000;
const TIMEOUT_MS = 30_000;
const TRY_LATER: ReadonlySet<number> = new Set([408, 429, 502, 503, 504]);
/** Asks for a table that does not exist. Unlike the version route, this needs the server's database. */
const PROBE: Call = { method: 'GET', path: '/tables/name/lakeline.probe.no.table' };

export class HttpTransport implements Transport {
  private readonly agent: Agent = new Agent();
  private readonly throttle: Throttle;
  private readonly triage: Triage = new Triage(Unavailable);
  /** The time that the catalog last named in `Retry-After`. */
  private pausedUntil = 0;
  private readonly tokenInFile?: () => Promise<string | undefined>;
  private session: Promise<string> | undefined;

  constructor(
    private readonly settings: CatalogSettings,
    private readonly onCall: (method: string, status: number) => void = (): void => {},
  ) {
    leaveWasmUnoptimised();
    this.throttle = new Throttle(settings.callsInFlight ?? CALLS_IN_FLIGHT);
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
    // A refused login stays cached, since repeating a wrong password locks the account.
    if (reply.status >= 500) this.session = undefined;
    throw new Unavailable(`The catalog refuses the login of ${login.user} (${reply.status})`);
  }

  private async exchange(call: Call, token?: string): Promise<Reply> {
    // Throw instead of waiting, so that the caller releases its locks.
    const pauseMs = this.pausedUntil - Date.now();
    if (pauseMs > 0) throw new Throttled('The catalog has asked for a pause', pauseMs);
    const name = nameOf(call);
    const failed = (message: string): Promise<Error> =>
      this.triage.failed(name, message, async () => {
        const { status, body } = await this.roundTrip(PROBE, token, SHORT_TIMEOUT_MS);
        return status === 404 && body.startsWith('{');
      });
    const isBusy = ({ status }: Reply): boolean => TRY_LATER.has(status);
    // A stuck call bypasses the throttle: it says nothing of the catalog's load, and must not take up a slot.
    const sent = this.triage.isStuck(name)
      ? this.roundTrip(call, token, SHORT_TIMEOUT_MS)
      : this.throttle.run(() => this.roundTrip(call, token), isBusy);
    const what = (): string => `${call.method} ${call.path.split('?')[0]}`;
    const reply = await sent.catch(async (error: unknown) => {
      this.onCall(call.method, 0);
      throw await failed(`The catalog at ${this.settings.url} is unreachable: ${messageOf(error)} (${what()})`);
    });
    this.onCall(call.method, reply.status);
    if (isBusy(reply)) {
      const throttled = this.throttled(reply);
      throw throttled ?? (await failed(`The catalog answers ${reply.status} (${what()})`));
    }
    this.triage.succeeded(name);
    // A proxy's own page says nothing about the entity that we asked for.
    const notTheApi =
      reply.status === 404 ? !reply.body.startsWith('{') : reply.status < 400 && /^\s*</.test(reply.body);
    if (notTheApi || (reply.status >= 300 && reply.status < 400)) {
      throw new Unavailable(`${this.settings.url} does not answer as OpenMetadata's API (${reply.status})`);
    }
    return reply;
  }

  private throttled({ status, retryAfter }: Reply): Throttled | undefined {
    if (status !== 429 && retryAfter === undefined) return undefined;
    const askedMs = /^\d+$/.test(retryAfter ?? '')
      ? Number(retryAfter) * 1000
      : Date.parse(retryAfter ?? '') - Date.now();
    const pauseMs = askedMs > 0 ? Math.min(askedMs, LONGEST_PAUSE_MS) : 0;
    this.pausedUntil = Math.max(this.pausedUntil, Date.now() + pauseMs);
    return new Throttled(`The catalog answers ${status}`, pauseMs);
  }

  private async roundTrip(
    { method, path, body, headers }: Call,
    token?: string,
    timeoutMs = TIMEOUT_MS,
  ): Promise<Reply> {
    const response = await request(this.settings.url + path, {
      dispatcher: this.agent,
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
      method,
      body: body === undefined ? undefined : JSON.stringify(body),
      headers: {
        accept: 'application/json',
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...(token && { authorization: `Bearer ${token}` }),
        ...headers,
      },
    });
    return {
      status: response.statusCode,
      body: await response.body.text(),
      retryAfter: response.headers['retry-after']?.toString(),
    };
  }
}

/** Identifies a call across retries. A new entity or edge has no path of its own, so its body identifies it. */
function nameOf({ method, path, body }: Call): string {
  if (method !== 'POST' && method !== 'PUT') return `${method} ${path}`;
  const { id, name, databaseSchema, service, edge } = (body ?? {}) as Record<string, unknown>;
  const { fromEntity, toEntity } = (edge ?? {}) as Record<string, unknown>;
  return `${method} ${path} ${JSON.stringify([id, name, databaseSchema, service, fromEntity, toEntity])}`;
}
