import type { z } from 'zod';
import { badRequest, notModelled } from './errors.ts';
import type { User } from './model.ts';
import type { Include, Store } from './store.ts';
import { withoutNulls } from './values.ts';

/** One request, as a handler sees it. */
export interface Call {
  store: Store;
  user: User;
  query: URLSearchParams;
  headers: Record<string, string>;
  body: string;
  onStaleReplica: boolean;
}

export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export type Handler = (call: Call, ...segments: string[]) => Reply;

export interface Route {
  method: string;
  pattern: string[];
  parameters: string[];
  handler: Handler;
}

/** Declares a route as in `GET /tables/{id}?fields&include`. The handler is given each `{segment}`, decoded. */
export function route(declaration: string, handler: Handler): Route {
  const [method = '', path = '', parameters = ''] = declaration.split(/[ ?]/);
  return { method, pattern: path.split('/'), parameters: parameters.split('&'), handler };
}

/** The first route that fits, with the values of its variable segments. */
export function match(routes: Route[], method: string, path: string, query: URLSearchParams): [Handler, string[]] {
  const segments = path.split('/');
  const found = routes.find(
    (candidate) =>
      candidate.method === method &&
      candidate.pattern.length === segments.length &&
      candidate.pattern.every((expected, index) => fits(expected, segments[index] ?? '')),
  );
  if (!found) throw notModelled(`${method} ${path}`);
  const unknown = [...query.keys()].find((name) => !found.parameters.includes(name));
  if (unknown !== undefined) throw notModelled(`the parameter ${unknown} of ${method} ${path}`);
  return [found.handler, segments.filter((_, index) => found.pattern[index]?.startsWith('{')).map(decode)];
}

function fits(expected: string, segment: string): boolean {
  if (expected === '{id}') return /^[0-9a-f-]{36}$/.test(segment);
  return expected.startsWith('{') ? segment !== '' : expected === segment;
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw badRequest(`Malformed path segment ${segment}`);
  }
}

export function ok(body?: unknown): Reply {
  return { status: 200, body };
}

export function json(call: Call): unknown {
  try {
    return JSON.parse(call.body);
  } catch {
    throw badRequest('The body is not JSON');
  }
}

export function parseBody<T>(call: Call, schema: z.ZodType<T>): T {
  return parse(json(call), schema);
}

export function parse<T>(value: unknown, schema: z.ZodType<T>): T {
  const result = schema.safeParse(withoutNulls(value));
  if (!result.success) throw badRequest(describeIssues(result.error));
  return result.data;
}

export function describeIssues(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`).join('; ');
}

/** Without a fallback, the parameter is required. */
export function integerParameter(call: Call, name: string, max: number, fallback?: number): number {
  const text = call.query.get(name) ?? String(fallback);
  if (!/^\d+$/.test(text) || Number(text) > max) throw badRequest(`${name} must be a number from 0 to ${max}`);
  return Number(text);
}

export function includeOf({ query }: Call): Include {
  const include = query.get('include') ?? 'non-deleted';
  if (include !== 'non-deleted' && include !== 'deleted' && include !== 'all') {
    throw badRequest(`Invalid value ${include} for include`);
  }
  return include;
}
