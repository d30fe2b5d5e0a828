import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { groupBy, uniqueBy } from '../../shared/util/collections.ts';
import { nessieClient } from '../stack/nessie-client.ts';
import { buildKnative, runNessie, startKafka, startMinio, startPostgres } from '../stack/servers.ts';
import { builtCli } from '../support/build.ts';
import type { Json } from '../support/catalog.ts';
import { Dice } from '../unit/lineage/histories.ts';
import { openCatalog } from './catalog.ts';
import { type Difference, differences } from './facts.ts';
import { faultyRun } from './faulty-run.ts';
import { History } from './history.ts';
import { quietRun } from './quiet-run.ts';
import { scriptOf } from './script.ts';
import { Site, s3EnvOf } from './site.ts';
import { snapshotOf } from './snapshot.ts';
import { Watch } from './watch.ts';
import type { Mode } from './workers.ts';

export interface Options {
  seed: number;
  events: number;
  mode?: Mode;
  /** For Knative: a checkout of its Kafka Broker. */
  source?: string;
  /** For direct mode. By default it is Spark's, which a busy machine may not meet. */
  senderTimeoutMs?: number;
  report?(line: string): void;
}

export interface Outcome {
  mode: Mode;
  seed: number;
  seconds: number;
  events: Record<string, number>;
  changes: Record<string, number>;
  faults: Record<string, number>;
  /** How many events were sent during each kind of outage, and how many waited in the ledger at a kill. */
  exposed: Record<string, number>;
  edits: { made: number; interposed: number };
  /** How many facts were compared with each, and how many of the truth's a person wrote. */
  facts: { truth: number; quiet: number; persons: number };
  lost: number;
  wrong: number;
  differences: Difference[];
  /** The folder with every process's log. It is kept only if there are differences. */
  logs?: string;
}

/** Plays one script twice, quietly and under faults, and compares the catalogs with each other and with the truth. */
export async function campaign(options: Options): Promise<Outcome> {
  if (options.mode === 'knative') await buildKnative(options.source ?? '');
  const logs = mkdtempSync(join(tmpdir(), 'lakeline-campaign-'));
  const outcome = await play(options, logs).catch((cause: unknown) => {
    throw new Error(`The campaign broke off. Its logs are in ${logs}`, { cause });
  });
  if (outcome.differences.length > 0) return { ...outcome, logs };
  rmSync(logs, { recursive: true });
  return outcome;
}

async function play(options: Options, logs: string): Promise<Outcome> {
  const { seed, events, mode = 'kafka', source, senderTimeoutMs, report = () => {} } = options;
  const startedAt = Date.now();
  const closers: (() => unknown)[] = [];
  const started = async <Server extends { stop(): unknown }>(starting: Promise<Server>): Promise<Server> => {
    const server = await starting;
    closers.push(() => server.stop());
    return server;
  };
  try {
    builtCli();
    const [minio, failingMinio, kafka, postgres] = await Promise.all([
      started(startMinio()),
      started(startMinio()),
      mode === 'direct' ? undefined : started(startKafka()),
      started(startPostgres()),
    ]);
    const nessie = nessieClient((await started(runNessie('s3://warehouse/', s3EnvOf(minio)))).url);
    const [quiet, faulty] = [
      new Site(minio, nessie, await openCatalog()),
      new Site(failingMinio, nessie, await openCatalog()),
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
    const dice = new Dice(seed);
    const history = new History((line) => appendFileSync(join(logs, 'history.log'), `${Date.now()} ${line}\n`));
    const setting = { mode, source, senderTimeoutMs, site: faulty, kafka, postgres, dice, watch, history, logs };
    const runs = Promise.all([quietRun(quiet, scriptFor(quiet).steps, watch, logs), faultyRun(setting, steps)]);
    const [quietProblems, { faults, exposed, unacknowledged, problems }] = await Promise.race([runs, watch.stalled]);

    const [calm, shaken] = [
      await snapshotOf(quiet.catalog.person, quiet.name),
      await snapshotOf(faulty.catalog.person, faulty.name),
    ];
    const all = [
      ...unacknowledged,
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
      mode,
      seed,
      seconds: Math.round((Date.now() - startedAt) / 1000),
      events: counted(steps.map(({ kind }) => kind)),
      changes: counted(steps.flatMap(({ change }) => change ?? [])),
      faults,
      exposed,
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
