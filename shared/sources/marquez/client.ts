import { unescape as percentDecoded } from 'node:querystring';
import type { Readable } from 'node:stream';
import { Agent, type Dispatcher, request } from 'undici';
import { InvalidInput } from '../../../events/errors.ts';
import { withoutSecrets } from '../../../events/secrets.ts';
import { digest } from '../../util/collections.ts';
import { messageOf, PartlyUnavailable, SettingsError } from '../../util/errors.ts';
import { SHORT_TIMEOUT_MS, Triage } from '../../util/triage.ts';
import { type EventPage, type EventQuery, type PageRange, readPages } from './pages.ts';

export interface MarquezSettings {
  /** With or without `/api/v1`. A user and password in it are sent as basic authentication, unless there is a token. */
  url: string;
  token?: string;
}

export interface Marquez {
  /** Stores one event. Throws InvalidInput if Marquez refuses the event itself. */
  forward(rawEvent: unknown): Promise<void>;
  /** The stored run events of a range of time, oldest first. The last page is `through: until`, and may be empty. */
  pages(range: PageRange): AsyncIterable<EventPage>;
  close(): Promise<void>;
}

const FORWARD_TIMEOUT_MS = 10_000;
// Marquez counts every event in the range before it answers.
const LIST_TIMEOUT_MS = 120_000;
const REFUSED_EVENT_STATUSES = [400, 422];
const NO_EVENTS: EventQuery = { since: 0, until: 1, limit: 1 };
const LONGEST_REASON = 300;

export function openMarquez(settings: MarquezSettings): Marquez {
  const url = parseUrl(settings.url);
  const api = `${url.origin}${url.pathname.replace(/(\/api(\/v1)?)?\/*$/, '')}/api/v1`;
  const { headers, secrets } = credentialsOf(url, settings.token);
  const dispatcher = new Agent({ headersTimeout: LIST_TIMEOUT_MS, bodyTimeout: LIST_TIMEOUT_MS });

  const triage = new Triage(PartlyUnavailable);

  /** Returns only a 2xx response, and throws for any other. */
  async function send(path: string, options: Partial<Dispatcher.RequestOptions>): Promise<Dispatcher.ResponseData> {
    const call = (): string => digest([path, options.body, options.query]);
    const response = await request(api + path, { headers, dispatcher, ...options }).catch(async (error: unknown) => {
      throw await triage.failed(call(), `Marquez at ${url.origin} did not answer: ${messageOf(error)}`, answers);
    });
    if (response.statusCode < 300) return response;
    const refusal = await describeRefusal(response);
    if (options.method === 'POST' && REFUSED_EVENT_STATUSES.includes(response.statusCode))
      throw new InvalidInput(refusal);
    if (response.statusCode === 429) throw new PartlyUnavailable(refusal);
    const error = await triage.failed(call(), refusal, answers);
    // Marquez is up and sent this error itself, so it is a plain failure and no outage.
    throw response.statusCode <= 500 && !(error instanceof PartlyUnavailable) ? new Error(refusal) : error;
  }

  async function answers(): Promise<boolean> {
    const signal = AbortSignal.timeout(SHORT_TIMEOUT_MS);
    const response = await request(`${api}/events/lineage`, { headers, dispatcher, query: queryOf(NO_EVENTS), signal });
    await response.body.dump();
    return response.statusCode === 200;
  }

  async function describeRefusal({ statusCode, body }: Dispatcher.ResponseData): Promise<string> {
    const text = await body.text().catch(messageOf);
    // A proxy's error page may repeat the request's headers, and Marquez's the event.
    const reason = secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), withoutSecrets(text));
    return `Marquez at ${url.origin} answered ${statusCode} ${reason.replace(/\s+/g, ' ').slice(0, LONGEST_REASON)}`.trim();
  }

  async function forward(rawEvent: unknown): Promise<void> {
    const response = await send('/lineage', {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify(rawEvent),
      signal: AbortSignal.timeout(FORWARD_TIMEOUT_MS),
    });
    await response.body.dump();
  }

  async function list(query: EventQuery): Promise<Readable> {
    return (await send('/events/lineage', { query: queryOf(query) })).body;
  }

  return {
    forward,
    pages: (range: PageRange): AsyncIterable<EventPage> => readPages(list, range),
    close: (): Promise<void> => dispatcher.destroy(),
  };
}

function queryOf({ since, until, limit }: EventQuery): Record<string, unknown> {
  return { sortDirection: 'asc', after: new Date(since).toISOString(), before: new Date(until).toISOString(), limit };
}

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new SettingsError('The Marquez URL must be a valid http:// or https:// URL');
}

function credentialsOf(url: URL, token: string | undefined): { headers: Record<string, string>; secrets: string[] } {
  if (token) return { headers: { authorization: `Bearer ${token}` }, secrets: [token] };
  if (url.username === '') return { headers: {}, secrets: [] };
  const password = percentDecoded(url.password);
  const basic = Buffer.from(`${percentDecoded(url.username)}:${password}`).toString('base64');
  return { headers: { authorization: `Basic ${basic}` }, secrets: password ? [basic, password] : [basic] };
}
