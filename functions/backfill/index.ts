import pMap from 'p-map';
import * as z from 'zod';
import { isAhead } from '../../events/arrival.ts';
import { createEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { parseWith } from '../../events/json.ts';
import { type LineageEvent, lineageEvent, OPENLINEAGE_RECEIVED, rootJobKey } from '../../events/openlineage.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import { DAY_MS } from '../../shared/config/retention.ts';
import type { Context, LakeFunction, Timer } from '../../shared/function.ts';
import { digest, groupBy } from '../../shared/util/collections.ts';
import { messageOf } from '../../shared/util/errors.ts';

const CHECKPOINT = 'backfill';
const JOBS_AT_ONCE = 4;
const END_OF_TIME = Date.UTC(9999, 11, 31);

const input = z.object({
  /** Where to begin, in place of the checkpoint. */
  since: z.iso.datetime({ offset: true }).optional(),
});

/** Every event dated before `through` has been emitted. */
interface Progress {
  through: number;
  /** Where an unfinished backfill was told to begin. */
  since?: string;
  finished: boolean;
}

export const backfill: LakeFunction<z.output<typeof input>> = {
  name: 'backfill',
  summary: 'Plays the events that Marquez has stored through the lineage function',
  eventType: 'io.lakeline.backfill.requested',
  input,
  keyOf: (): string => CHECKPOINT,
  coalesces: true,
  isHint: ({ since }): boolean => since === undefined,
  timers({ config, marquez }): Timer<object>[] {
    const { everyMinutes } = config.schedule.backfill;
    return marquez && everyMinutes ? [{ everyMs: everyMinutes * 60_000, data: {} }] : [];
  },
  async run({ since }, context): Promise<object> {
    const { clients, engine, progress } = context;
    const { marquez } = clients;
    if (!marquez) throw new InvalidInput('Set MARQUEZ_URL to backfill from Marquez');
    const until = Date.now();
    if (since !== undefined && isAhead(Date.parse(since), until))
      throw new InvalidInput(`A backfill cannot begin at ${since}, which is in the future`);
    const stored = await readCheckpoint<Progress>(clients.ledger, CHECKPOINT);
    // Ignore a checkpoint dated in the future: its clock was wrong, so it does not show what has been read.
    const before = stored && isAhead(stored.through, until) ? undefined : stored;
    const start = startOf(before, since, clients.config.marquez.overlapMinutes * 60_000);
    let events = 0;
    const play = async (from: number, to: number, isProgress = false): Promise<void> => {
      const earlier = events;
      for await (const page of marquez.pages({ since: from, until: to })) {
        const total = Math.max(earlier + (page.total ?? 0), events + page.events.length);
        await handOn(context, page.events, () => progress(++events, total));
        const state: Progress = { through: page.through, since, finished: page.through >= until };
        if (isProgress) await engine.apply(CHECKPOINT, async () => ({ checkpoints: [{ key: CHECKPOINT, state }] }));
      }
    };
    // An event dated over a day ahead may be of any age. Play those first, so that correctly dated events outrank them.
    await play(until + DAY_MS, END_OF_TIME);
    await play(start, until, true);
    await play(until, until + DAY_MS);
    progress(events, events);
    return { events, since: new Date(start).toISOString() };
  },
};

/** Producers date their own events, so a late event lands behind the checkpoint. Each pass overlaps the last. */
function startOf(before: Progress | undefined, since: string | undefined, overlapMs: number): number {
  if (before && !before.finished && (since === undefined || since === before.since)) return before.through;
  if (since !== undefined) return Date.parse(since);
  return Math.max(0, (before?.through ?? 0) - overlapMs);
}

/** Emits each root job's events in order, and different jobs concurrently. */
async function handOn({ emit, engine, fail }: Context, stored: unknown[], onDone: () => void): Promise<void> {
  const events: LineageEvent[] = [];
  for (const raw of stored) {
    try {
      events.push({ ...parseWith(lineageEvent, raw, 'An event in Marquez'), replayed: true });
    } catch (error) {
      const subject = `backfill event ${digest(raw)}`;
      fail(subject, error);
      await engine.apply(subject, async () => ({ problems: [{ cause: 'invalid', message: messageOf(error) }] }));
      onDone();
    }
  }
  const playAll = async ([key, own]: [string, LineageEvent[]]): Promise<void> => {
    for (const data of own) {
      await emit(createEvent({ type: OPENLINEAGE_RECEIVED, source: '/lakeline/backfill', key, data }));
      onDone();
    }
  };
  await pMap(groupBy(events, rootJobKey), playAll, { concurrency: JOBS_AT_ONCE });
}
