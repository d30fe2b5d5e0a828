import assert from 'node:assert/strict';
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { builtCli } from '../../support/build.ts';
import type { Json } from '../../support/catalog.ts';
import { cleanEnv } from '../../support/lakeline.ts';
import { growthOf, OURS, type Side, type Turn, type Workload } from '../harness/bench.ts';
import { openCatalog } from '../harness/catalog.ts';
import { checkTotals, notificationOf, totalsOf } from '../harness/delta.ts';
import { figureOf, ratios, type Sample } from '../harness/figures.ts';
import { deltaRsPython, generated } from '../harness/inputs.ts';
import { lakelineCommand, lakelineEnv, lessStartUp, post, serve } from '../harness/lakeline.ts';
import { benchFile, cpuSecondsOf, peakMibOf, runToEnd } from '../harness/processes.ts';
import { keptBucket } from '../harness/stack.ts';

const FILES = 1_000_000;
const PEER = 'delta-rs';
const WITH_STATS = 'with --stats';

/** One checkpoint and a tail of commits, on disk and on MinIO. */
export async function bigLog(turn: Turn) {
  const copies = Math.ceil(turn.sized(FILES) / FILES);
  const files = Math.round(turn.sized(FILES) / copies);
  const { id, folder, expected } = await generated('big-delta-log', [files, '--copies', copies], await deltaRsPython());
  const store = await turn.stack.minio();
  const names = readdirSync(join(folder, '_delta_log')).map((name) => `_delta_log/${name}`);
  await keptBucket(store, id, async () => {
    for (const name of names) {
      const file = join(folder, name);
      await store.s3.putObject({
        Bucket: id,
        Key: `table/${name}`,
        Body: createReadStream(file),
        ContentLength: statSync(file).size,
      });
    }
  });
  return { places: { disk: folder, MinIO: `s3://${id}/table` }, names, expected, env: store.env };
}

function readsWith(command: (turn: Turn, table: string) => Promise<string[]>, hasStats: boolean): Side {
  return async (turn) => {
    const { places, expected, env } = await bigLog(turn);
    const samples: Record<string, Sample> = {};
    for (const [place, table] of Object.entries(places)) {
      const usage = await runToEnd(await command(turn, table), cleanEnv(env));
      const answer = JSON.parse(usage.stdout);
      assert.deepEqual(totalsOf(answer), totalsOf(expected));
      if (hasStats) {
        const nulls = answer.columnStats.reduce((sum: number, { nullCount }: Json) => sum + (nullCount ?? 0), 0);
        assert.equal(nulls, expected.nulls, 'The null counts');
      }
      const startUp = answer.startUp ?? (await runToEnd([process.execPath, builtCli(), '--help'], cleanEnv({})));
      samples[place] = lessStartUp(expected.numFiles, usage, startUp);
    }
    return samples;
  };
}

const inspect = (...flags: string[]) =>
  readsWith(async (turn, table) => lakelineCommand(turn, ['inspect', table, '--json', ...flags]), flags.length > 0);
const deltaRs = readsWith(async (_, table) => [await deltaRsPython(), benchFile('peers/delta-rs.py'), table], true);

export const deltaLog: Workload = {
  summary: 'A Delta log of 1,000,000 files, from disk and from MinIO, beside delta-rs',
  sides: () => ({
    [OURS]: { run: inspect() },
    [WITH_STATS]: { run: inspect('--stats') },
    [PEER]: { run: deltaRs, isPeer: true },
  }),
  prepare: bigLog,
  figures: (of) =>
    ['disk', 'MinIO'].flatMap((place) =>
      [OURS, WITH_STATS].flatMap((side) => {
        const name = side === OURS ? place : `${place}, ${side}`;
        const share = (part: (sample: Sample) => number | undefined) => ratios(of(side, place), of(PEER, place), part);
        return [
          figureOf(
            `${name}: share of delta-rs's CPU`,
            share(({ cpuSeconds }) => cpuSeconds),
            { atMost: 1 / 3 },
          ),
          figureOf(
            `${name}: share of its memory`,
            share(({ peakMib }) => peakMib),
            { atMost: 1 / 10 },
          ),
        ];
      }),
    ),
};

/** A server without a queue, which answers a notification once the catalog is right. */
export async function directServer(turn: Turn) {
  const catalog = await openCatalog(turn);
  const { url, pid } = await serve(turn, await lakelineEnv(turn, catalog, 'postgres', (await turn.stack.minio()).env));
  return async function notify(location: string, truth: Json): Promise<Sample> {
    const sample = await catalog.measure(async () => {
      const [began, cpuBefore] = [performance.now(), cpuSecondsOf(pid)];
      await post(`${url}/s3`, notificationOf(location, truth.version));
      const seconds = (performance.now() - began) / 1000;
      return { units: 1, seconds, cpuSeconds: cpuSecondsOf(pid) - cpuBefore, peakMib: peakMibOf(pid) };
    });
    await checkTotals(catalog, location, truth);
    return sample;
  };
}

export const growDeltaLog = growthOf('delta-log', {
  async run(turn) {
    const { places, expected } = await bigLog(turn);
    return { '': await (await directServer(turn))(places.MinIO, expected) };
  },
  passes: [''],
  prepare: bigLog,
});
