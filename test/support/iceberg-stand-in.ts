// A stand-in for an Iceberg REST catalog, written from the API's specification. It has what the reference server in
// the stack tests lacks: logins, a prefix, warehouses, ETags and access rules.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Json } from './catalog.ts';
import { field, type TableShape, tableMetadata } from './nessie-metadata.ts';

export const STORAGE_SECRET = 'vended-storage-secret';
export const COLUMNS = [field(1, 'id', 'long'), field(2, 'email')];

export interface Stored {
  uuid: string;
  folder: string;
  file: string;
  version: number;
  shape: TableShape;
  metadata: string;
  kind: 'tables' | 'views';
}

export interface Answer {
  status: number;
  body?: Json;
  etag?: string;
}

export interface StandInOptions {
  prefix?: string;
  warehouse?: string;
  /** As the config gives it, URL-encoded. */
  separator?: string;
  pageSize?: number;
  etags?: boolean;
  views?: boolean;
  /** The path that the API is under. */
  path?: string;
  /** Where new tables are. */
  root?: string;
}

/** A name is written with dots between its levels, or as a list. */
type Name = string | string[];
const keyOf = (name: Name) => JSON.stringify(typeof name === 'string' ? name.split('.') : name);

export const refusal = (status: number, type: string): Answer => ({
  status,
  body: { error: { type, code: status, message: `Denied with s3.secret-access-key ${STORAGE_SECRET}` } },
});

export class IcebergStandIn {
  readonly namespaces = new Map<string, Json>();
  readonly tables = new Map<string, Stored>();
  /** The path and query of each request, and its status. */
  readonly requests: { url: string; status: number }[] = [];
  /** Sees each request first, and may answer it. */
  intercept?: (request: IncomingMessage, body: string) => Answer | undefined | Promise<Answer | undefined>;
  /** Holds back a reply that is already decided, so that it can be outdated when it arrives. */
  beforeReply?: (request: IncomingMessage) => unknown;
  private readonly server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const { status, body, etag } = (await this.intercept?.(request, await text(request))) ?? this.answer(request);
    this.requests.push({ url: request.url ?? '', status });
    await this.beforeReply?.(request);
    response.writeHead(status, etag ? { etag } : {}).end(typeof body === 'string' ? body : JSON.stringify(body));
  });

  private constructor(readonly options: StandInOptions) {}

  static async start(options: StandInOptions = {}): Promise<IcebergStandIn> {
    const standIn = new IcebergStandIn({ views: true, root: 's3://lake/warehouse', path: '', ...options });
    await once(standIn.server.listen(0, '127.0.0.1'), 'listening');
    return standIn;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.options.path}`;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  get(name: Name): Stored {
    return this.tables.get(keyOf(name)) as Stored;
  }

  namespace(name: Name, properties: Json = {}): void {
    const levels = JSON.parse(keyOf(name));
    if (levels.length > 1 && !this.namespaces.has(keyOf(levels.slice(0, -1)))) this.namespace(levels.slice(0, -1));
    this.namespaces.set(keyOf(levels), properties);
  }

  /** Sets a name's pointer, as a commit or a registration does. */
  put(name: Name, stored: Stored): Stored {
    const parent = JSON.parse(keyOf(name)).slice(0, -1);
    if (!this.namespaces.has(keyOf(parent))) this.namespace(parent);
    this.tables.set(keyOf(name), stored);
    return stored;
  }

  /** The first metadata file of a table, before any pointer leads to it. */
  draft(name: Name, shape: Partial<TableShape> = {}, folder?: string): Stored {
    const place = folder ?? [this.options.root, ...JSON.parse(keyOf(name))].join('/');
    return nextVersion({ uuid: randomUUID(), folder: place, version: -1, shape: { fields: COLUMNS } } as Stored, shape);
  }

  create(name: Name, shape: Partial<TableShape> = {}, folder?: string): Stored {
    return this.put(name, this.draft(name, shape, folder));
  }

  alter(name: Name, change: Partial<TableShape>): Stored {
    return this.put(name, nextVersion(this.get(name), change));
  }

  createView(name: Name, sql: string): Stored {
    const { uuid, folder, file, shape } = this.draft(name);
    const metadata = JSON.stringify({
      'view-uuid': uuid,
      'format-version': 1,
      location: folder,
      schemas: [{ type: 'struct', 'schema-id': 0, fields: shape.fields }],
      'current-version-id': 1,
      versions: [{ 'version-id': 1, 'schema-id': 0, representations: [{ type: 'sql', sql, dialect: 'spark' }] }],
    });
    return this.put(name, { uuid, folder, file, version: 0, shape, metadata, kind: 'views' });
  }

  drop(name: Name): Stored {
    const stored = this.get(name);
    this.tables.delete(keyOf(name));
    return stored;
  }

  rename(from: Name, to: Name): void {
    this.put(to, this.drop(from));
  }

  private answer({ url = '', headers }: IncomingMessage): Answer {
    const { prefix, warehouse, separator, views, etags, path } = this.options;
    const { pathname, searchParams: query } = new URL(url, 'http://127.0.0.1');
    if (pathname === `${path}/v1/config`) {
      if (warehouse && query.get('warehouse') !== warehouse) return refusal(404, 'NoSuchWarehouseException');
      const endpoints = views ? ['GET /v1/{prefix}/namespaces/{namespace}/views'] : undefined;
      const overrides = { prefix, 'namespace-separator': separator, 's3.secret-access-key': STORAGE_SECRET };
      return { status: 200, body: { defaults: {}, overrides, endpoints } };
    }
    const base = `${path}/v1/${prefix ? `${prefix}/` : ''}namespaces`;
    if (!pathname.startsWith(base)) return { status: 404, body: '<html>Not found</html>' };
    const levelsOf = (joined: string) => joined.split(decodeURIComponent(separator ?? '%1F'));
    const [namespace, kind, name] = pathname.slice(base.length).split('/').slice(1).map(formDecoded);
    const parent = query.get('parent');
    const levels = namespace ? levelsOf(namespace) : parent ? levelsOf(parent) : [];
    if (levels.length > 0 && !this.namespaces.has(keyOf(levels))) return refusal(404, 'NoSuchNamespaceException');
    const under = (keys: Iterable<string>) =>
      [...keys].map((key) => JSON.parse(key)).filter((key) => keyOf(key.slice(0, -1)) === keyOf(levels));

    if (!namespace) return this.page('namespaces', under(this.namespaces.keys()), query);
    if (!kind) return { status: 200, body: { namespace: levels, properties: this.namespaces.get(keyOf(levels)) } };
    if (kind === 'views' && !views) return refusal(400, 'BadRequestException');
    if (name === undefined) {
      const own = under(this.tables.keys()).filter((key) => this.get(key).kind === kind);
      const identifiers = own.map((key) => ({ namespace: levels, name: key.at(-1) }));
      return this.page('identifiers', identifiers, query);
    }
    const stored = this.get([...levels, name]);
    if (stored?.kind !== kind) return refusal(404, kind === 'views' ? 'NoSuchViewException' : 'NoSuchTableException');
    const etag = etags ? `W/"${stored.file.slice(-30)}"` : undefined;
    if (etag && headers['if-none-match'] === etag) return { status: 304, body: '' };
    const config = JSON.stringify({ 's3.secret-access-key': STORAGE_SECRET });
    const body = `{"metadata-location": ${JSON.stringify(stored.file)}, "metadata": ${stored.metadata}, "config": ${config}}`;
    return { status: 200, body, etag };
  }

  /** The token is an offset, as the reference server's is. */
  private page(member: string, items: Json[], query: URLSearchParams): Answer {
    const start = Number(query.get('pageToken') ?? 0);
    const end = start + (this.options.pageSize ?? Number(query.get('pageSize')));
    return {
      status: 200,
      body: { [member]: items.slice(start, end), 'next-page-token': end < items.length ? `${end}` : null },
    };
  }
}

const formDecoded = (part: string) => decodeURIComponent(part.replaceAll('+', ' '));

/** The metadata file that a commit writes before it moves the pointer. */
export function nextVersion(before: Stored, change: Partial<TableShape>): Stored {
  const [shape, version] = [{ ...before.shape, ...change }, before.version + 1];
  const { uuid, folder } = before;
  const extra = { 'table-uuid': uuid, 'last-updated-ms': Date.now(), ...shape.extra };
  const file = `${folder}/metadata/${String(version).padStart(5, '0')}-${randomUUID()}.metadata.json`;
  return { uuid, folder, file, version, shape, metadata: tableMetadata(folder, { ...shape, extra }), kind: 'tables' };
}
