// Measures when a person's edit is lost to one of our patches, on a server that patches without a lock.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CatalogProxy } from '../support/catalog.ts';
import { DeltaLog, field } from '../support/delta-log.ts';
import { startServer, tempConfig, tempLedger, uniqueName } from '../support/lakeline.ts';
import { commitNotification } from '../support/minio-notification.ts';
import { S3StandIn } from '../support/s3-stand-in.ts';
import { openCatalog } from './catalog.ts';

/** Edits are spread from this long before our patch is sent to this long after. */
const REACH_MS = 100;

interface Trial {
  /** When the person's patch was sent, counted from ours. */
  offsetMs: number;
  editLost: boolean;
  commitLost: boolean;
}

/** In each trial Lakeline patches a table for a new column, and a person describes it a little earlier or later. */
export async function measureWindow({ trials, patchWindowMs }: { trials: number; patchWindowMs: number }) {
  const [catalog, s3, service] = [await openCatalog(patchWindowMs), await S3StandIn.start(), uniqueName('window')];
  const proxy = await CatalogProxy.start(catalog.url);
  const server = await startServer({
    ...s3.env,
    OPENMETADATA_URL: proxy.url,
    OPENMETADATA_TOKEN: catalog.botToken,
    LAKELINE_LEDGER: tempLedger(),
    LAKELINE_CONFIG: tempConfig({ services: { hive: service } }),
    LAKELINE_FUNCTIONS: 'delta',
  });
  const log = new DeltaLog(join(s3.root, service, 'raw.db', 'orders'));
  const notify = () => server.post('/s3', commitNotification(s3.locationOf(log.folder)));
  const read = () => catalog.person.table(`${service}.default.raw.orders`);

  async function trial(id: string, plannedMs: number): Promise<Trial> {
    // A change of columns cannot go with If-Match, which the server checks again as it writes.
    const column = `c${log.version}`;
    log.alter({ fields: [field('id'), field(column)] });
    const value = `Edit beside ${column}`;
    const sentAt = { ours: 0, theirs: 0 };
    let editing: Promise<unknown> | undefined;
    proxy.intercept(async ({ method }) => {
      if (method !== 'PATCH' || editing) return undefined;
      editing = sleep(REACH_MS + plannedMs).then(() => {
        sentAt.theirs = performance.now();
        return catalog.person.patch(`/tables/${id}`, [{ op: 'add', path: '/description', value }]);
      });
      await sleep(REACH_MS);
      sentAt.ours = performance.now();
      return undefined;
    });
    await notify();
    if (!editing) throw new Error('A commit led to no patch');
    await editing;
    const { description, columns } = await read();
    const offsetMs = Math.round(sentAt.theirs - sentAt.ours);
    return { offsetMs, editLost: description !== value, commitLost: columns.at(-1).name !== column };
  }

  try {
    await notify();
    const { id } = await read();
    const all: Trial[] = [];
    for (let index = 0; index < trials; index++) all.push(await trial(id, ((2 * index) / trials - 1) * REACH_MS));
    const summary = (lost: Trial[]) => ({
      lost: lost.length,
      windowMs: Math.round((2 * REACH_MS * lost.length) / trials),
      offsetsMs: lost.map(({ offsetMs }) => offsetMs).sort((one, other) => one - other),
    });
    return {
      trials,
      personsEdits: summary(all.filter(({ editLost }) => editLost)),
      ourPatches: summary(all.filter(({ commitLost }) => commitLost)),
    };
  } finally {
    await server.kill();
    await Promise.all([proxy.close(), s3.close(), catalog.close()]);
  }
}
