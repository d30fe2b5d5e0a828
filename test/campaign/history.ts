import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../support/catalog.ts';
import type { Step } from './steps.ts';

/** What happened in the faulty run, in order. Timing decides what a fault hits, so a failure is traced here. */
export class History {
  constructor(private readonly logs: string) {}

  note(line: string): void {
    appendFileSync(join(this.logs, 'history.log'), `${new Date().toISOString()} ${line}\n`);
  }

  step(turn: number, { kind, change, branch, rest }: Step): void {
    const { put, remove } = branch ?? rest ?? {};
    const names = [put?.description, remove && `from ${remove}`, put && `at ${put.name}`];
    this.note([`step ${turn}`, kind, change, ...names].filter(Boolean).join(', '));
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
