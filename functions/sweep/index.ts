import pMap from 'p-map';
import * as z from 'zod';
import { createEvent, type LakeEvent } from '../../events/envelope.ts';
import { icebergEvent } from '../../events/iceberg.ts';
import { SWEEP_REQUESTED, s3Location } from '../../events/requests.ts';
import { DELTA_LOG_CHANGED } from '../../events/s3.ts';
import {
  type Checkpoint,
  checkpoints,
  readCheckpoint,
  type SearchedFolder,
  searched,
  searchedKey,
} from '../../shared/claims/checkpoint.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import { checkBucket } from '../../shared/config/buckets.ts';
import type { Work } from '../../shared/engine/state/work.ts';
import type { Clients, LakeFunction, Timer } from '../../shared/function.ts';
import { excludedBy, whyLeftOut } from '../../shared/resolver/exclusions.ts';
import type { Listed } from '../../shared/resolver/listed.ts';
import { coveringLocation } from '../../shared/resolver/selection.ts';
import { TIE, tieCheckpoints } from '../../shared/resolver/ties.ts';
import { findDeltaTables } from '../../shared/sources/delta/find-tables.ts';
import { type DeltaCheckpoint, deltaScope } from '../../shared/sources/delta/last-read.ts';
import { joinLocation, parseLocation } from '../../shared/storage/location.ts';
import { messageOf } from '../../shared/util/errors.ts';
import { forgetRows } from '../../shared/withdrawal/staging.ts';
import { knownIcebergUnder, sortFolders, unpointedProblems } from './iceberg-folders.ts';
import { OtherFormats } from './other-formats.ts';

const TABLES_AT_ONCE = 16;
const SOURCE = '/lakeline/sweep';

const input = z.object({ root: s3Location.overwrite(parseLocation) });

export const sweep: LakeFunction<z.output<typeof input>> = {
  name: 'sweep',
  summary: 'Finds every Delta and Iceberg table under a prefix, and has each compared with the catalog',
  eventType: SWEEP_REQUESTED,
  input,
  keyOf: ({ root }): string => root,
  coalesces: true,
  isHint: (): boolean => true,
  timers: ({ config: { schedule } }): Timer<{ root: string }>[] =>
    schedule.sweep.roots.map((root) => ({
      everyMs: schedule.sweep.everyMinutes * 60_000,
      data: input.parse({ root }),
    })),
  async forget(what, context): Promise<Work[]> {
    const covers = (location: string): boolean => what.all || coveringLocation(what, location) !== undefined;
    const ties: Checkpoint[] = [];
    for await (const { key, state } of context.clients.ledger.scan(checkpoints, TIE)) {
      const left = (state as string[]).filter((location) => !covers(location));
      if (left.length < (state as string[]).length) ties.push({ key, state: left.length > 1 ? left : undefined });
    }
    return [
      await context.engine.stage(TIE, async () => ({
        checkpoints: ties,
        datasets: ties.flatMap(({ state = [] }) => state as string[]),
      })),
      ...(await forgetRows(context, checkpoints, searchedKey('sweep', ''), ({ state }) =>
        covers((state as SearchedFolder).location),
      )),
    ];
  },

  async run({ root }, context): Promise<object> {
    const { clients, engine, emit, exclude, fail, progress } = context;
    checkBucket(clients.config, root);
    const found = new Set<string>();
    const unreadable: Problem[] = [];
    const onError = (folder: string, error: unknown): void => {
      unreadable.push({ cause: 'refused', message: `${folder} could not be searched: ${messageOf(error)}` });
      fail(folder, error);
    };
    const skips = (folder: string): boolean => {
      const pattern = coveringLocation(clients.config.exclude, folder);
      if (pattern !== undefined) exclude(folder, excludedBy(pattern));
      return pattern !== undefined;
    };
    const isWanted = (location: string): boolean => !coveringLocation(clients.config.exclude, location);
    const knownDelta = (await knownUnder(clients, root)).filter(isWanted);
    const knownIceberg = (await knownIcebergUnder(clients, root)).filter(isWanted);
    const known = [...knownDelta, ...knownIceberg];
    const others = new OtherFormats(clients.storage);
    // An S3 prefix vanishes with its last table, which is no error. A missing local root may just not be mounted.
    const mayHaveVanished = root.startsWith('s3://') ? known.length > 0 : known.includes(root);
    if (!mayHaveVanished || (await clients.storage.realFolder(root))) {
      for await (const table of findDeltaTables(clients.storage, root, { onError, skips, others })) {
        const reason = await whyLeftOut(clients, table);
        if (reason) exclude(table, reason);
        else progress(0, found.add(table).size);
      }
    }
    const sorted = await sortFolders(context, others.found);
    await engine.apply(`sweep ${root}`, async () => ({
      problems: [...unreadable, ...unpointedProblems(sorted)],
      checkpoints: [
        searched(root, { kind: 'sweep', location: root }),
        ...(await tieCheckpoints(clients.ledger, found)),
      ],
    }));

    // Missing tables go first, so that a moved table finds its name free. Each is checked by its own event.
    const { inCatalogs, passedOver } = sorted;
    const iceberg = new Set(sorted.iceberg);
    const missing = [
      ...knownDelta.filter((location) => !found.has(location)).map((location) => deltaEvent({ location })),
      ...knownIceberg.filter((location) => !iceberg.has(location)).map(folderEvent),
    ];
    let done = 0;
    const visit = async (event: LakeEvent): Promise<void> => {
      await emit(event);
      progress(++done, missing.length + found.size + iceberg.size);
    };
    await pMap(missing, visit, { concurrency: TABLES_AT_ONCE });
    // Events are made as they are sent, and dated by the listing that they carry.
    const listedAt = new Date().toISOString();
    const listed = await engine.list([...found]);
    await pMap(listed, (one) => visit(deltaEvent(one, listedAt)), { concurrency: TABLES_AT_ONCE });
    await pMap(iceberg, (location) => visit(folderEvent(location)), { concurrency: TABLES_AT_ONCE });
    return { root, tables: found.size + iceberg.size, iceberg: iceberg.size, inCatalogs, passedOver };
  },
};

function deltaEvent({ location, ...listed }: Listed, time?: string): LakeEvent {
  const data = { location, sweep: true, ...(Object.keys(listed).length > 0 && { listed }) };
  return createEvent({ type: DELTA_LOG_CHANGED, source: SOURCE, key: location, data, time });
}

function folderEvent(location: string): LakeEvent {
  return icebergEvent(SOURCE, { location, full: true });
}

/** The locations under the root where we last saw a live Delta table. */
async function knownUnder({ ledger }: Clients, root: string): Promise<string[]> {
  const live: string[] = [];
  const note = (state: DeltaCheckpoint | undefined): unknown => state && !state.goneAt && live.push(state.location);
  note(await readCheckpoint(ledger, deltaScope(root)));
  for await (const { state } of ledger.scan(checkpoints, deltaScope(joinLocation(root, ''))))
    note(state as DeltaCheckpoint);
  return live;
}
