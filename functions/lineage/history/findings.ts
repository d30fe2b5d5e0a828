import { type Checkpoint, checkpoints, readCheckpoint } from '../../../shared/claims/checkpoint.ts';
import type { Claim } from '../../../shared/claims/claim.ts';
import type { Dataset } from '../../../shared/claims/dataset.ts';
import { claimsMentioning, mentionsOf } from '../../../shared/claims/store.ts';
import type { Clients, Context } from '../../../shared/function.ts';
import type { LedgerReader } from '../../../shared/ledger/ledger.ts';
import { coveringJob, excludesAnything } from '../../../shared/resolver/selection.ts';
import { unique } from '../../../shared/util/collections.ts';
import { yieldIfDue } from '../../../shared/util/event-loop.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import { isCovered, pipelineScope } from '../pipeline/pipeline.ts';
import { factsFrom } from './dataset-facts.ts';
import type { History, Occasion } from './history.ts';

const USE = 'lineage use ';

/** Changes a job's history of each dataset, and claims what the new histories say. */
export async function historyFindings(
  clients: Clients,
  pipeline: Dataset | undefined,
  datasets: Dataset[],
  change: (history: History, dataset: Dataset) => History | Promise<History>,
  job?: Pipeline,
): Promise<{ claims: Claim[]; checkpoints: Checkpoint[] }> {
  const histories = new Map<Dataset, History>();
  const historyOf = async (dataset: Dataset): Promise<History> => {
    const history =
      histories.get(dataset) ?? (await readCheckpoint<History>(clients.ledger, scopeOf(dataset, pipeline)));
    histories.set(dataset, history ?? []);
    return history ?? [];
  };
  const scopes = datasets.map((dataset) => scopeOf(dataset, pipeline));
  const [before, renaming] = await Promise.all([
    clients.ledger.getAll(checkpoints, scopes),
    mentionsOf(clients.ledger, 'renamed', datasets),
  ]);
  const stored = new Map(before.map(({ key, state }) => [key, state as History]));
  const renamed = new Set(renaming.map(({ target }) => target));
  for (const dataset of datasets) {
    await yieldIfDue();
    histories.set(dataset, await change(stored.get(scopeOf(dataset, pipeline)) ?? [], dataset));
  }

  const counts = pipeline === undefined ? undefined : await countingRuns(clients, pipeline, job);
  const found = { claims: [] as Claim[], checkpoints: [] as Checkpoint[] };
  const twins = [...histories].flatMap(([dataset, history]) => twinsIn(history, dataset));
  for (const [index, dataset] of unique([...datasets, ...twins]).entries()) {
    await yieldIfDue();
    const [scope, history] = [scopeOf(dataset, pipeline), await historyOf(dataset)];
    const { facts, kept } = factsFrom(history, {
      dataset,
      pipeline,
      counts,
      twins: (await Promise.all(twinsIn(history, dataset).map(historyOf))).flat(),
      renamedByOthers:
        index < datasets.length && !renamed.has(dataset) ? [] : await renameTimes(clients, dataset, scope),
    });
    found.claims.push({ scope, source: 'openlineage', facts });
    found.checkpoints.push({ key: scope, state: kept.length > 0 ? kept : undefined });
  }
  return found;
}

/** A rename divides every job's history of that name, so the other jobs' claims are worked out again. */
export async function afterRename({ clients, engine }: Context, dataset: Dataset, by?: Dataset): Promise<void> {
  const prefix = scopeOf(dataset, undefined);
  for await (const { key } of clients.ledger.scan(checkpoints, prefix)) {
    const pipeline = key.slice(prefix.length);
    if (pipeline === by || !pipeline.startsWith('["job"')) continue;
    await engine.apply(pipelineScope(pipeline), () =>
      historyFindings(clients, pipeline, [dataset], (history) => history),
    );
  }
}

export function scopeOf(dataset: Dataset, pipeline: Dataset | undefined): string {
  return `${USE}${dataset} ${pipeline ?? ''}`;
}

export async function* allHistories(
  ledger: LedgerReader,
): AsyncGenerator<{ dataset: Dataset; pipeline?: Dataset; history: History }> {
  for await (const { key, state } of ledger.scan(checkpoints, USE)) {
    const end = key.endsWith(' ') ? key.length - 1 : key.lastIndexOf(' ["job",');
    yield { dataset: key.slice(USE.length, end), pipeline: key.slice(end + 1) || undefined, history: state as History };
  }
}

/** A test for the runs that are not excluded; undefined if nothing is. Pass `job` if its state is not stored yet. */
export async function countingRuns(
  { config, ledger }: Clients,
  pipeline: Dataset,
  job?: Pipeline,
): Promise<((occasion: Occasion) => boolean) | undefined> {
  if (!excludesAnything(config)) return undefined;
  const isMuted = isCovered(
    config.exclude,
    pipeline,
    job ?? (await readCheckpoint<Pipeline>(ledger, pipelineScope(pipeline))),
  );
  return ({ job: name }) => !isMuted && (name === undefined || !coveringJob(config.exclude, { name }));
}

/** The other identifiers under which the job has written the same table: a name's paths, and a path's names. */
function twinsIn(history: History, dataset: Dataset): Dataset[] {
  const others = history.flatMap(({ use }) => use.writtenAs ?? (use.flow && use.location) ?? []);
  return unique(others).filter((other) => other !== dataset);
}

async function renameTimes({ ledger }: Clients, dataset: Dataset, ownScope: string): Promise<number[]> {
  return (await claimsMentioning(ledger, 'renamed', [dataset]))
    .filter(({ scope, source }) => scope !== ownScope && source === 'openlineage')
    .flatMap(({ facts }) => facts.flatMap(({ kind, at }) => (kind === 'renamed' ? [at] : [])));
}
