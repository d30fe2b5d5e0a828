import { InvalidInput } from '../../events/errors.ts';
import { type Entry, entriesIn } from '../../events/event-file.ts';
import { requireOpenLineage } from '../../events/openlineage.ts';
import { messageOf, SettingsError, Unavailable } from '../../shared/errors.ts';
import type { Outcome, Watcher } from '../call.ts';
import type { Env } from '../settings.ts';
import type { Backend } from './backend.ts';
import { counted } from './output.ts';
import { linesOf } from './text-file.ts';
import { runWriting, type WriteFlags } from './writing.ts';

export function send(env: Env, files: string[], flags: WriteFlags): Promise<number> {
  return runWriting(env, flags, {
    unit: 'events',
    run: (backend, watcher): Promise<Outcome> => sendAll(backend, files, watcher, flags.dryRun === true),
    summary: ({ events }): string => counted(Number(events), 'event'),
  });
}

/** A bad event or file is reported by its position, and stops nothing else. */
async function sendAll(backend: Backend, files: string[], watcher: Watcher, dryRun: boolean): Promise<Outcome> {
  const total: Outcome & { events: number } = { dryRun, changes: [], failures: [], events: 0 };
  const attempt = (subject: string, task: Promise<void>): Promise<void> =>
    task.catch((error: unknown) => {
      if (error instanceof Unavailable || error instanceof SettingsError) throw error;
      total.failures.push({ subject, reason: messageOf(error) });
    });
  const apply = async (entry: Entry): Promise<void> => {
    if ('error' in entry) throw entry.error;
    requireOpenLineage(entry.event);
    const { changes, failures } = await backend.call('lineage', entry.event);
    total.changes.push(...changes);
    total.failures.push(...failures);
  };
  const read = async (file: string): Promise<void> => {
    const before = total.events;
    for await (const entry of entriesIn(linesOf(file))) {
      await attempt(`${file}, ${entry.position}`, apply(entry));
      watcher.onProgress?.(++total.events, total.events);
    }
    if (total.events === before && file !== '-') throw new InvalidInput('The file holds no event');
  };
  for (const file of files) await attempt(file, read(file));
  return total;
}
