import { groupBy, uniqueBy } from '../../shared/collections.ts';
import { nessieClient } from '../stack/nessie-client.ts';
import { runNessie, startKafka, startMinio, startPostgres } from '../stack/servers.ts';
import { builtCli } from '../support/build.ts';
import type { Json } from '../support/catalog.ts';
import { Dice } from '../unit/lineage/histories.ts';
import { openCatalog } from './catalog.ts';
import { type Difference, differences } from './facts.ts';
import { faultyRun } from './faulty-run.ts';
import { quietRun } from './quiet-run.ts';
import { scriptOf } from './script.ts';
import { Site, s3EnvOf } from './site.ts';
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
  changes: Record<string, number>;
  faults: Record<string, number>;
  edits: { made: number; interposed: number };
  /** How many facts were compared with each, and how many of the truth's a person wrote. */
  facts: { truth: number; quiet: number; persons: number };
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
    const [minio, kafka, postgres] = await Promise.all([
      started(startMinio()),
      started(startKafka()),
      started(startPostgres()),
    ]);
    const nessie = nessieClient((await started(runNessie('s3://warehouse/', s3EnvOf(minio)))).url);
    const [quiet, faulty] = [
      new Site(minio, nessie, await openCatalog()),
      new Site(minio, nessie, await openCatalog()),
    ];
    const watch = new Watch(report);
    closers.push(
      quiet.catalog.close,
      faulty.catalog.close,
      () => quiet.close(),
      () => faulty.close(),
      () => watch.end(),
    );
    await Promise.all([quiet.open(), faulty.open()]);

    const scriptFor = ({ name }: Site) => scriptOf(name, { seed, events, endsAt: startedAt });
    const { steps, truth } = scriptFor(faulty);
    const setting = { site: faulty, kafka, postgres, backend: faulty.catalog.backend, dice: new Dice(seed), watch };
    const runs = Promise.all([quietRun(quiet, scriptFor(quiet).steps, watch), faultyRun(setting, steps)]);
    const [quietProblems, { faults, problems }] = await Promise.race([runs, watch.stalled]);

    const [calm, shaken] = [
      await snapshotOf(quiet.catalog.person, quiet.name),
      await snapshotOf(faulty.catalog.person, faulty.name),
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
      events: counted(steps.map(({ kind }) => kind)),
      changes: counted(steps.flatMap(({ change }) => change ?? [])),
      faults,
      edits: { made: faulty.person.made, interposed: faulty.person.interposed },
      facts: { truth: truth.size, quiet: calm.size, persons: truth.persons.size },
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

const counted = (names: string[]) =>
  Object.fromEntries([...groupBy(names, (name) => name)].map(([name, own]) => [name, own.length]));
