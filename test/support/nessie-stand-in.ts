// A stand-in for the reading side of Nessie's REST API v2, written from replies of Nessie 0.99. Tests commit to it
// directly. The stack tests use real Nessie.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { stringify } from 'lossless-json';
import type { Json } from './catalog.ts';

export type Key = string[];

/** Without content, the key is deleted. */
export interface Operation {
  key: Key;
  content?: Json;
}

interface Commit {
  parent?: string;
  /** Contents by the JSON of their keys. */
  state: Map<string, Json>;
  operations: Operation[];
  meta: Json;
}

type Answer = [status: number, body?: unknown];

const EMPTY = '0'.repeat(64);
const NOT_FOUND: Answer = [404, { errorCode: 'REFERENCE_NOT_FOUND', message: 'Not found' }];
const FORBIDDEN: Answer = [403, { errorCode: 'FORBIDDEN', message: 'Not allowed' }];

export class NessieStandIn {
  defaultBranch = 'main';
  readonly refs = new Map([['main', EMPTY]]);
  readonly commits = new Map<string, Commit>([[EMPTY, { state: new Map(), operations: [], meta: {} }]]);
  /** The path of each request, from `/api/v2` on. */
  readonly requests: string[] = [];
  /** Ref names, dotted keys and `history`, for what access rules forbid. */
  readonly forbidden = new Set<string>();
  longestPage = 250;
  /** Sees each request first, and may answer it. */
  intercept?: (request: IncomingMessage, body: string) => Answer | undefined | Promise<Answer | undefined>;
  private readonly server = createServer({ keepAliveTimeout: 0 }, (request, response) => this.serve(request, response));

  static async start(): Promise<NessieStandIn> {
    const standIn = new NessieStandIn();
    await once(standIn.server.listen(0, '127.0.0.1'), 'listening');
    return standIn;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  head(ref = 'main'): string {
    return this.refs.get(ref) as string;
  }

  contents(ref = 'main'): { key: Key; content: Json }[] {
    return [...this.at(this.head(ref)).state].map(([key, content]) => ({ key: JSON.parse(key), content }));
  }

  content(key: Key, ref = 'main'): Json {
    return this.at(this.head(ref)).state.get(JSON.stringify(key));
  }

  /** `meta` overrides members of the commit's `commitMeta`. */
  commit(operations: Operation[], ref = 'main', meta: Json = {}): string {
    const parent = this.head(ref);
    const state = new Map(this.at(parent).state);
    for (const { key, content } of operations) {
      if (content) state.set(JSON.stringify(key), content);
      else state.delete(JSON.stringify(key));
    }
    const hash: string = meta.hash ?? createHash('sha256').update(`${this.commits.size} ${parent}`).digest('hex');
    const usual = { hash, committer: '', authors: [''], message: 'A commit', commitTime: new Date().toISOString() };
    this.commits.set(hash, { parent, state, operations, meta: { ...usual, parentCommitHashes: [parent], ...meta } });
    this.refs.set(ref, hash);
    return hash;
  }

  /** One commit on `into`, with all that the branch has changed since it forked at `base`. */
  merge(branch: string, base: string, into = 'main'): string {
    const operations = this.differences(base, this.head(branch)).map(({ key, to }) => ({ key, content: to }));
    const parentCommitHashes = [this.head(into), this.head(branch)];
    return this.commit(operations, into, { message: `Merged ${branch}`, parentCommitHashes });
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  private at(hash: string): Commit {
    return this.commits.get(hash) as Commit;
  }

  private differences(from: string, to: string): { key: Key; from: Json; to: Json }[] {
    const [before, after] = [this.at(from).state, this.at(to).state];
    return [...new Set([...before.keys(), ...after.keys()])]
      .sort()
      .filter((key) => stringify(before.get(key)) !== stringify(after.get(key)))
      .map((key) => ({ key: JSON.parse(key), from: before.get(key) ?? null, to: after.get(key) ?? null }));
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request);
    this.requests.push(request.url ?? '');
    const [status, answer] =
      (await this.intercept?.(request, body)) ?? this.answer(new URL(request.url ?? '', this.url), body);
    response.writeHead(status, { 'content-type': 'application/json' }).end(stringify(answer));
  }

  private answer({ pathname, searchParams }: URL, body: string): Answer {
    const [, api, v2, root, target, action, other] = pathname.split('/').map(decodeURIComponent);
    const page = (member: string, items: unknown[]): Answer => {
      const start = Number(searchParams.get('page-token'));
      const end =
        start + Math.min(Number(searchParams.get('max-records') ?? Number.POSITIVE_INFINITY), this.longestPage);
      const hasMore = end < items.length;
      return [200, { token: hasMore ? String(end) : null, [member]: items.slice(start, end), hasMore }];
    };
    if (`${api}/${v2}` !== 'api/v2') return [404];
    if (root === 'config') return [200, { defaultBranch: this.defaultBranch, noAncestorHash: EMPTY }];
    const references = [...this.refs].map(([name, hash]) => ({ type: 'BRANCH', name, hash }));
    const allowed = references.filter(({ name }) => !this.forbidden.has(name));
    if (target === undefined) return page('references', allowed);

    const [name = '', hash = this.head(name)] = target.split('@');
    if (!this.refs.has(name) || !this.commits.has(hash)) return NOT_FOUND;
    if (this.forbidden.has(name)) return FORBIDDEN;
    const visible = ({ key }: { key: Key }) => !this.forbidden.has(key.join('.'));
    const rows = (from: string, to: string) => this.differences(from, to).filter(visible);
    if (action === undefined) return [200, { reference: { type: 'BRANCH', name, hash } }];
    if (action === 'diff') {
      const diffs = rows(hash, other?.split('@')[1] ?? '').map((row) => ({ ...row, key: { elements: row.key } }));
      return page('diffs', diffs);
    }
    if (action === 'entries') {
      const entries = rows(EMPTY, hash).map(({ key, to }) => ({ type: to.type, name: { elements: key }, content: to }));
      return page('entries', entries);
    }
    if (action === 'history') return this.forbidden.has('history') ? FORBIDDEN : page('logEntries', this.log(hash));
    const [key] = JSON.parse(body).requestedKeys;
    const content = this.at(hash).state.get(JSON.stringify(key.elements));
    if (content && !visible({ key: key.elements })) return FORBIDDEN;
    return [200, { contents: content ? [{ key, content }] : [] }];
  }

  private log(head: string): unknown[] {
    const entries = [];
    for (let commit = this.at(head); commit.parent; commit = this.at(commit.parent)) {
      const operations = commit.operations.map(({ key, content }) => ({
        type: content ? 'PUT' : 'DELETE',
        key: { elements: key },
        content,
      }));
      entries.push({ commitMeta: commit.meta, parentCommitHash: commit.parent, operations });
    }
    return entries;
  }
}
