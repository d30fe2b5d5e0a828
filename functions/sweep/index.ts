import pMap from 'p-map';
import * as z from 'zod';
import { createEvent } from '../../events/envelope.ts';
import { DELTA_LOG_CHANGED } from '../../events/s3.ts';
import { SWEEP_REQUESTED, s3Location } from '../../events/sweep.ts';
import { checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import { searched } from '../../shared/claims/searched.ts';
import { checkBucket } from '../../shared/config/buckets.ts';
import { type DeltaCheckpoint, deltaScope } from '../../shared/delta/checkpoint.ts';
import { findDeltaTables } from '../../shared/delta/find-tables.ts';
import { messageOf } from '../../shared/errors.ts';
import type { Clients, LakeFunction, Timer } from '../../shared/function.ts';
import type { Problem } from '../../shared/problems.ts';
import { joinLocation, parseLocation } from '../../shared/storage/location.ts';

const TABLES_AT_ONCE = 16;

const input = z.object({ root: s3Location.overwrite(parseLocation) });

export const sweep: LakeFunction<z.output<typeof input>> = {
  name: 'sweep',
  summary: 'Finds every Delta table under a prefix, and has each compared with the catalog',
  eventType: SWEEP_REQUESTED,
  input,
  keyOf: ({ root }): string => root,
  coalesces: true,
  timers: ({ config: { schedule } }): Timer<{ root: string }>[] =>
    schedule.sweep.roots.map((root) => ({
      everyMs: schedule.sweep.everyMinutes * 60_000,
      data: input.parse({ root }),
    })),
  async run({ root }, { clients, engine, emit, fail, progress }): Promise<object> {
    checkBucket(clients.config, root);
    const found = new Set<string>();
    const unreadable: Problem[] = [];
    const onError = (folder: string, error: unknown): void => {
      unreadable.push({ cause: 'refused', message: `${folder} could not be searched: ${messageOf(error)}` });
      fail(folder, error);
    };
    const known = await knownUnder(clients, root);
    // A prefix vanishes with its last table. A local folder of tables that is missing may just not be mounted.
    const mayHaveVanished = root.startsWith('s3://') ? known.length > 0 : known.includes(root);
    if (!mayHaveVanished || (await clients.storage.realFolder(root))) {
      for await (const table of findDeltaTables(clients.storage, root, { onError })) progress(0, found.add(table).size);
    }
    await engine.apply(`sweep ${root}`, async () => ({
      problems: unreadable,
      checkpoints: [searched(root, { kind: 'sweep', location: root })],
    }));

    // Missing tables go first, so that one which has moved finds its name free. Each gets a look of its own.
    const missing = known.filter((location) => !found.has(location));
    let done = 0;
    for (const locations of [missing, found]) {
      const visit = async (location: string): Promise<void> => {
        const data = { location, sweep: true };
        await emit(createEvent({ type: DELTA_LOG_CHANGED, source: '/lakeline/sweep', key: location, data }));
        progress(++done, missing.length + found.size);
      };
      await pMap(locations, visit, { concurrency: TABLES_AT_ONCE });
    }
    return { root, tables: found.size };
  },
};

/** Where we last saw a live table. */
async function knownUnder({ ledger }: Clients, root: string): Promise<string[]> {
  const live: string[] = [];
  const note = (state: DeltaCheckpoint | undefined): unknown => state && !state.goneAt && live.push(state.location);
  note(await readCheckpoint(ledger, deltaScope(root)));
  for await (const { state } of ledger.scan(checkpoints, deltaScope(joinLocation(root, ''))))
    note(state as DeltaCheckpoint);
  return live;
}
