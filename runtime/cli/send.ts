import { InvalidInput } from '../../events/errors.ts';
import { type Entry, entriesIn } from '../../events/event-file.ts';
import { isOpenLineage, requireOpenLineage } from '../../events/openlineage.ts';
import { uniqueBy } from '../../shared/util/collections.ts';
import type { Env } from '../../shared/util/env.ts';
import { messageOf, SettingsError, Unavailable } from '../../shared/util/errors.ts';
import type { Outcome, Watcher } from '../invocation/call.ts';
import type { Backend } from './backend.ts';
import { counted } from './output.ts';
import { linesOf } from './text-file.ts';
import { runWriting, type WriteFlags } from './writing.ts';

const EVENTS_AT_ONCE = 50;

export function send(env: Env, files: string[], flags: WriteFlags): Promise<number> {
  return runWriting(env, flags, {
    unit: 'events',
    run: (backend, watcher): Promise<Outcome> => sendAll(backend, files, watcher, flags.dryRun === true),
    summary: ({ events }): string => counted(Number(events), 'event'),
  });
}

/** A bad event or file is reported by its position, and stops nothing else. */
async function sendAll(backend: Backend, files: string[], watcher: Watcher, dryRun: boolean): Promise<Outcome> {
  const total: Outcome & { events: number } = {
    removed: undefined,
    dryRun,
    changes: [],
    failures: [],
    excluded: [],
    events: 0,
  };
  const attempt = (subject: string, task: Promise<void>): Promise<void> =>
    task.catch((error: unknown) => {
      if (error instanceof Unavailable || error instanceof SettingsError) throw error;
      total.failures.push({ subject, reason: messageOf(error) });
    });
  const add = (outcome: Outcome | undefined): void => {
    for (const change of outcome?.changes ?? []) watcher.onChange?.(change);
    total.failures.push(...(outcome?.failures ?? []));
    total.excluded.push(...(outcome?.excluded ?? []));
  };
  const apply = async (entry: Entry): Promise<void> => {
    if ('error' in entry) throw entry.error;
    requireOpenLineage(entry.event);
    add(await backend.call('lineage', entry.event));
  };
  const read = async (file: string): Promise<void> => {
    const before = total.events;
    // Stdin is not batched: its writer may pause, and an event must not wait for the next.
    for await (const entries of inGroups(entriesIn(linesOf(file)), file === '-' ? 1 : EVENTS_AT_ONCE)) {
      const events = entries.flatMap((entry) => ('event' in entry && isOpenLineage(entry.event) ? [entry.event] : []));
      const together =
        events.length > 1 && events.length === entries.length ? await backend.callAll?.('lineage', events) : undefined;
      add(together);
      for (const entry of together?.applied ? [] : entries) await attempt(`${file}, ${entry.position}`, apply(entry));
      total.events += entries.length;
      watcher.onProgress?.(total.events, total.events);
    }
    if (total.events === before && file !== '-') throw new InvalidInput('The file holds no event');
  };
  for (const file of files) await attempt(file, read(file));
  return { ...total, excluded: uniqueBy(total.excluded, ({ subject }) => subject) };
}

/** If reading fails, the entries read so far are yielded before the error is thrown. */
async function* inGroups(entries: AsyncIterable<Entry>, size: number): AsyncGenerator<Entry[]> {
  let group: Entry[] = [];
  try {
    for await (const entry of entries) {
      if (group.push(entry) < size) continue;
      const full = group;
      group = [];
      yield full;
    }
  } finally {
    if (group.length > 0) yield group;
  }
}
