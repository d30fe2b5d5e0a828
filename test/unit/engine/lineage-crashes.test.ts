import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { invoke } from '../../../runtime/invocation/invoke.ts';
import { inProcess } from '../../support/in-process.ts';
import { captured, catalogState } from '../../support/openlineage.ts';
import { crashingAt, silentHooks } from './crashing.ts';

const SERVICES = ['hive', 'deltalake-s3', 's3', 'openlineage'];

/** Plays each event, first to a worker that is killed at the given point, if there is one, and then again. */
async function endOf(events: unknown[], crashPoints: (number | undefined)[]) {
  const world = inProcess();
  const { run } = world.worker();
  for (const [index, event] of events.entries()) {
    const point = crashPoints[index];
    if (point !== undefined) {
      const { services, jobFor } = world.worker(crashingAt(point));
      await invoke(services, jobFor('lineage', event), silentHooks).catch((error) =>
        expect(error.message).toBe('dead'),
      );
    }
    await run('lineage', event);
  }
  return {
    catalog: await catalogState((path) => world.person.get(path), SERVICES),
    problems: (await world.problems()).map(({ message }) => message),
  };
}

describe('a worker that is killed in the middle of any OpenLineage event', () => {
  it.each(['spark-02-writes', 'spark-03-paths', 'spark-05-rename-drop'])(
    'leaves the catalog of a quiet run: %s',
    async (name) => {
      const { events } = captured(name);
      const quiet = await endOf(events, []);
      const points = fc.array(fc.option(fc.nat(50), { nil: undefined }), {
        minLength: events.length,
        maxLength: events.length,
      });
      await fc.assert(
        fc.asyncProperty(fc.noBias(points), async (crashPoints) => {
          expect(await endOf(events, crashPoints)).toEqual(quiet);
        }),
        {
          seed: Number(process.env.TEST_SEED ?? 20_250_123),
          numRuns: Number(process.env.TEST_RUNS ?? 5),
          endOnFailure: true,
        },
      );
    },
  );
});
