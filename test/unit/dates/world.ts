// Lakeline in one process, under a clock that the test sets.
import { onTestFinished, vi } from 'vitest';
import { call } from '../../../runtime/invocation/call.ts';
import { type Job, jobsFor } from '../../../runtime/invocation/routing.ts';
import type { Json } from '../../support/catalog.ts';
import { inProcess, type WorkerOptions } from '../../support/in-process.ts';
import { instant } from '../../support/openlineage.ts';

export const SECOND = 1 / 60;
export const YEAR = 365 * 24 * 60;

/** How far ahead a clock may be, in minutes. */
export const AHEAD: [string, number][] = [
  ['decades', 37 * YEAR],
  ['hours', 5 * 60],
  ['seconds', 5 * SECOND],
];

export function clockedWorld(options: WorkerOptions = {}) {
  vi.useFakeTimers({ toFake: ['Date'], now: instant(0) });
  onTestFinished(() => void vi.useRealTimers());
  const world = inProcess();
  const { services, run } = world.worker(options);
  return {
    ...world,
    run,
    get: (path: string) => world.person.get(path),
    setClock: (minute: number) => void vi.setSystemTime(instant(minute)),
    /** What the gateway would queue now. */
    receive: (type: string, data: unknown, minute?: number): Job[] =>
      jobsFor(
        {
          id: 'id',
          source: '/test',
          type,
          data,
          time: minute === undefined ? undefined : new Date(instant(minute)).toISOString(),
        },
        services,
      ),
    /** As a worker would, which checks each event again. */
    async apply(jobs: Job[]): Promise<void> {
      for (const { event } of jobs.flatMap((job) => jobsFor(JSON.parse(JSON.stringify(job.event)), services))) {
        const sender = { name: 'sender', run: (_: unknown, { emit }: Json) => emit(event) };
        const { failures } = await call(services, sender as Json, {});
        if (failures.length > 0) throw new Error(failures[0]?.reason);
      }
    },
    wrongDates: async () => (await world.problems()).filter(({ message }) => message.includes('in the future')),
    async writesDuring(task: () => Promise<unknown>) {
      const before = world.writes.length;
      await task();
      return world.writes.slice(before);
    },
  };
}
