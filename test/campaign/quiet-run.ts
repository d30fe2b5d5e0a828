import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import type { Json } from '../support/catalog.ts';
import { startServer, tempFolder } from '../support/lakeline.ts';
import type { Site } from './site.ts';
import { offer, type Step } from './steps.ts';
import type { Watch } from './watch.ts';

/** Each event once and in order, with no restore, applied before the next by one process with no queue. Gives the problems left. */
export async function quietRun(site: Site, steps: Step[], watch: Watch, logs: string): Promise<Json[]> {
  // In memory where the system offers it: waiting for the disk at every commit would be most of the run.
  const folder = existsSync('/dev/shm') ? mkdtempSync('/dev/shm/lakeline-') : tempFolder();
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, 'ledger.db');
  const server = await startServer({ ...site.env, LAKELINE_LEDGER: file });
  const ledger = new Database(file, { timeout: 60_000 });
  try {
    for (const [index, step] of steps.entries()) {
      await site.prepare(step);
      while (!(await offer(server, step))) await watch.pause();
      // On a busy machine the answer can come before the event is applied.
      while (ledger.prepare('select 1 from lakeline_backlog limit 1').get()) await watch.pause();
      if (step.edit) await site.person.editSome();
      watch.note('quiet', `${index + 1} applied`);
    }
    await site.person.finish();
    return (await server.get('/problems')).json();
  } finally {
    ledger.close();
    writeFileSync(join(logs, 'quiet.log'), (await server.kill()).stderr);
  }
}
