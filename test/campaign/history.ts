import type { Json } from '../support/catalog.ts';
import type { Step } from './steps.ts';

const TABLE_PATH = /\/tables(\/[\w-]+)?(\?|$)/;

/** What happened in a run with faults, in order. Timing decides what a fault hits, so a failure is traced here. */
export class History {
  constructor(readonly note: (line: string) => void) {}

  step(turn: number, { kind, change, branch, rest }: Step): void {
    const { put, remove } = branch ?? rest ?? {};
    const names = [put?.description, remove && `from ${remove}`, put && `at ${put.name}`];
    this.note([`step ${turn}`, kind, change, ...names].filter(Boolean).join(', '));
  }

  /** Notes a call to the catalog, if it has changed a table. */
  call(
    author: string,
    { method, path }: { method: string; path: string },
    reply: { status: number; body: string },
  ): void {
    if (method !== 'GET' && reply.status < 400 && TABLE_PATH.test(path))
      this.write(author, method, JSON.parse(reply.body));
  }

  /** `table` is the catalog's reply. */
  write(author: string, method: string, table: Json): void {
    const columns = (table.columns ?? []).map(({ name, dataType, description }: Json) =>
      [name, dataType, description && `"${description}"`].filter(Boolean).join(' '),
    );
    const state = `"${table.description ?? ''}"${table.deleted ? ' deleted' : ''} [${columns.join(', ')}]`;
    this.note(`${author} ${method} ${table.fullyQualifiedName} ${state}`);
  }
}
