import type { Call, Reply, Transport } from './transport.ts';

/** The catalog answered with an error status. */
export class CatalogError extends Error {
  override readonly name: string = 'CatalogError';
  readonly status: number;
  readonly reason: string;

  constructor(call: Call, reply: Reply) {
    const reason = reasonIn(reply.body);
    super(`The catalog answered ${reply.status} to ${call.method} ${call.path.split('?')[0]}: ${reason}`);
    this.status = reply.status;
    this.reason = reason;
  }
}

export function answered(error: unknown, ...statuses: number[]): error is CatalogError {
  return error instanceof CatalogError && statuses.includes(error.status);
}

/** A `catch` handler that turns these statuses into undefined, and rethrows any other error. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!answered(error, ...statuses)) throw error;
    return undefined;
  };
}

/** A template tag that encodes every value, so that a name stays text in a path or query. */
export function url(fixed: TemplateStringsArray, ...values: (string | number)[]): string {
  // The round trip replaces lone surrogates, on which encoding throws.
  return String.raw(fixed, ...values.map((value) => encodeURIComponent(Buffer.from(String(value)).toString())));
}

/** JSON in, JSON out. */
export class Api {
  constructor(private readonly transport: Transport) {}

  /** The same API, with `prepare` awaited before each call that is not a read. */
  writingAfter(prepare: () => Promise<void>): Api {
    const { transport } = this;
    return new Api({
      send: (call): Promise<Reply> =>
        call.method === 'GET' ? transport.send(call) : prepare().then(() => transport.send(call)),
      close: (): Promise<void> => transport.close(),
    });
  }

  /** Undefined on 404. */
  async get<Result>(path: string): Promise<Result | undefined> {
    const call: Call = { method: 'GET', path };
    const reply = await this.transport.send(call);
    return reply.status === 404 ? undefined : resultOf<Result>(call, reply);
  }

  async send<Result>(call: Call): Promise<Result> {
    return resultOf<Result>(call, await this.transport.send(call));
  }
}

function resultOf<Result>(call: Call, reply: Reply): Result {
  if (reply.status >= 400) throw new CatalogError(call, reply);
  return (reply.body.trim() === '' ? undefined : JSON.parse(reply.body)) as Result;
}

function reasonIn(body: string): string {
  try {
    return String((JSON.parse(body) as { message?: unknown }).message ?? 'no reason given').slice(0, 500);
  } catch {
    return body.slice(0, 200);
  }
}
