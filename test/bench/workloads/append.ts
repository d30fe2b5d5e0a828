import assert from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type DeltaMemo, readDeltaTable } from '../../../shared/sources/delta/read-table.ts';
import { parseLocation } from '../../../shared/storage/location.ts';
import { openStorage } from '../../../shared/storage/storage.ts';
import type { Json } from '../../support/catalog.ts';
import { tempFolder } from '../../support/lakeline.ts';
import type { Side, Turn, Workload } from '../harness/bench.ts';
import { afterAppends, appendText, commitKey, newTable, totalsOf } from '../harness/delta.ts';
import { figureOf, ratios, type Sample } from '../harness/figures.ts';
import { bigLog, directServer } from './delta-log.ts';

const APPENDS = 5;

interface Copy {
  location: string;
  expected: Json;
  append(version: number): unknown;
}

async function onDisk(turn: Turn): Promise<Copy> {
  const [{ places, expected }, folder] = [await bigLog(turn), tempFolder()];
  cpSync(places.disk, folder, { recursive: true });
  const append = (version: number) => writeFileSync(join(folder, commitKey(version)), appendText(version));
  return { location: parseLocation(folder), expected, append };
}

async function onMinio(turn: Turn): Promise<Copy> {
  const [{ places, names, expected }, table] = [await bigLog(turn), await newTable(turn)];
  for (const name of names) await table.copy(name, `${places.MinIO.slice('s3://'.length)}/${name}`);
  return { ...table, expected };
}

/** `read` sees the table first as it is, and then after each append. The middle append by time counts. */
async function readThenAppend(
  { location, expected, append }: Copy,
  read: (location: string, truth: Json) => Promise<Sample>,
) {
  const full = await read(location, expected);
  const appends: Sample[] = [];
  for (let count = 1; count <= APPENDS; count++) {
    await append(expected.version + count);
    appends.push(await read(location, afterAppends(count, expected)));
  }
  return { full, append: appends.sort((one, other) => one.seconds - other.seconds)[APPENDS >> 1] as Sample };
}

/** The log reader alone, in this process. */
function reader(copy: (turn: Turn) => Promise<Copy>): Side {
  return async (turn) => {
    const { env } = await turn.stack.minio();
    // The SDK takes its credentials from the environment.
    delete process.env.AWS_PROFILE;
    delete process.env.AWS_SESSION_TOKEN;
    Object.assign(process.env, env);
    const storage = openStorage({ endpoint: env.AWS_ENDPOINT_URL });
    turn.defer(storage.close);
    let previous: DeltaMemo | undefined;
    return readThenAppend(await copy(turn), async (location, truth) => {
      const began = performance.now();
      const read = await readDeltaTable(storage, location, { stats: 'nulls', previous });
      const seconds = (performance.now() - began) / 1000;
      assert.deepEqual(totalsOf(read?.facts), totalsOf(truth));
      previous = read?.memo;
      return { units: 1, seconds };
    });
  };
}

const wholeEvent: Side = async (turn) => readThenAppend(await onMinio(turn), await directServer(turn));

export const append: Workload = {
  summary: 'One append to that log, beside our own full read',
  sides: () => ({ disk: { run: reader(onDisk) }, MinIO: { run: reader(onMinio) }, event: { run: wholeEvent } }),
  prepare: bigLog,
  figures(of) {
    const share = (side: string) => ratios(of(side, 'append'), of(side, 'full'), ({ seconds }) => seconds);
    return [
      ...['disk', 'MinIO'].map((side) =>
        figureOf(`${side}: share of a full read's time`, share(side), { atMost: 1 / 100 }),
      ),
      figureOf('the same for a whole event, with the ledger and the catalog', share('event')),
    ];
  },
};
