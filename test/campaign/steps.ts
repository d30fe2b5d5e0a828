import type { Json } from '../support/catalog.ts';
import type { Server } from '../support/lakeline.ts';

/** One event, after the changes to storage that it tells of. */
export interface Step {
  kind: 'delta' | 'lineage' | 'dbt' | 'govern';
  put?: Record<string, string>;
  remove?: string[];
  path: string;
  body: Json;
  /** What the person sets out to do at this point. */
  edit?: Edit;
}

export interface Edit {
  /** As `schema.table`, in the metastore's service. */
  table: string;
  /** `label` is the column that keeps being renamed. An `edge` comes from a table of the person's own. */
  what: 'table' | 'id' | 'label' | 'label tag' | 'edge';
  text: string;
}

export const PERSONS_TAG = 'PII.NonSensitive';
export const PERSONS_TABLE = 'people.default.own.lookup';

/** Facts name entities without the site, which starts the name of each of its services. */
export const inMetastore = (table: string): string => `hive.default.${table}`;

/** Tells whether the event was acknowledged. A sender tries again after a 503 or no answer. */
export async function offer(server: Server, { path, body }: Step): Promise<boolean> {
  const headers = path === '/' ? { 'content-type': 'application/cloudevents+json' } : undefined;
  const reply = await server.post(path, body, headers).catch(() => undefined);
  if (reply && reply.status >= 400 && reply.status !== 503)
    throw new Error(`${path} answered ${reply.status}: ${reply.text}`);
  return reply !== undefined && reply.status < 300;
}
