import { groupBy, uniqueBy } from '../../shared/collections.ts';
import { startKafka, startMinio, startPostgres } from '../stack/servers.ts';
import { builtCli } from '../support/build.ts';
import type { Json } from '../support/catalog.ts';
import { Dice } from '../unit/lineage/histories.ts';
import { openCatalog } from './catalog.ts';
import { type Difference, differences } from './facts.ts';
import { faultyRun } from './faulty-run.ts';
import { quietRun } from './quiet-run.ts';
import { scriptOf } from './script.ts';
import { Site } from './site.ts';
import { snapshotOf } from './snapshot.ts';
import { Watch } from './watch.ts';

export interface Options {
  seed: number;
  events: number;
  report?(line: string): void;
}

export interface Outcome {
  seed: number;
  seconds: number;
  events: Record<string, number>;
  faults: Record<string, number>;
  edits: { made: number; interposed: number };
  /** How many facts were compared with each. */
  facts: { truth: number; quiet: number };
  lost: number;
  wrong: number;
  differences: Difference[];
}

/** Plays one script twice, quietly and under faults, and compares the catalogs with each other and with the truth. */
export async function campaign({ seed, events, report = () => {} }: Options): Promise<Outcome> {
  const startedAt = Date.now();
  const closers: (() => unknown)[] = [];
  const started = async <Server extends { stop(): unknown }>(starting: Promise<Server>): Promise<Server> => {
    const server = await starting;
    closers.push(() => server.stop());
    return server;
  };
  try {
    builtCli();
    const [minio, kafka, postgres, catalog] = await Promise.all([
      started(startMinio()),
      started(startKafka()),
      started(startPostgres()),
      openCatalog(),
    ]);
    const [quiet, faulty, watch] = [new Site(minio, catalog), new Site(minio, catalog), new Watch(report)];
    closers.push(
      catalog.close,
      () => quiet.close(),
      () => faulty.close(),
      () => watch.end(),
    );
    await Promise.all([quiet.open(), faulty.open()]);

    const scriptFor = ({ name }: Site) => scriptOf(name, { seed, events, endsAt: startedAt });
    const { steps, truth } = scriptFor(faulty);
    const setting = { site: faulty, kafka, postgres, backend: catalog.backend, dice: new Dice(seed), watch };
    const runs = Promise.all([quietRun(quiet, scriptFor(quiet).steps, watch), faultyRun(setting, steps)]);
    const [quietProblems, { faults, problems }] = await Promise.race([runs, watch.stalled]);

    const [calm, shaken] = [
      await snapshotOf(catalog.person, quiet.name),
      await snapshotOf(catalog.person, faulty.name),
    ];
    const all = [
      ...differences(truth, shaken.foreseen(), 'the truth and the faulty run'),
      ...differences(truth, calm.foreseen(), 'the truth and the quiet run'),
      ...differences(calm, shaken, 'the quiet and the faulty run'),
      ...faulty.person.losses,
      ...quiet.person.losses,
      ...unapplied(problems, 'the faulty run'),
      ...unapplied(quietProblems, 'the quiet run'),
    ];
    const found = uniqueBy(all, ({ fact }) => fact);
    return {
      seed,
      seconds: Math.round((Date.now() - startedAt) / 1000),
      events: Object.fromEntries([...groupBy(steps, ({ kind }) => kind)].map(([kind, own]) => [kind, own.length])),
      faults,
      edits: { made: faulty.person.made, interposed: faulty.person.interposed },
      facts: { truth: truth.size, quiet: calm.size },
      lost: found.filter(({ verdict }) => verdict === 'lost').length,
      wrong: found.filter(({ verdict }) => verdict === 'wrong').length,
      differences: found,
    };
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

/** Every event of the script is valid, so none may end parked or refused. */
function unapplied(problems: Json[], run: string): Difference[] {
  return problems
    .filter(({ cause }) => ['parked', 'invalid', 'refused', 'held'].includes(cause))
    .map(({ cause, message }) => ({ fact: message, verdict: 'lost', found: cause, between: `the script and ${run}` }));
}
