import pMap from 'p-map';
import type { LineageEvent } from '../../events/openlineage.ts';
import type { Findings } from '../../shared/apply/engine.ts';
import { type Checkpoint, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Claim } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { groupBy, unique } from '../../shared/collections.ts';
import type { Clients } from '../../shared/function.ts';
import type { Problem } from '../../shared/problems.ts';
import { testsIn } from './assertions.ts';
import { factsFrom } from './dataset-facts.ts';
import { foldHistory, type History, type Sighting } from './history.ts';
import { jobFindings, pipelineOf } from './job-findings.ts';
import { isCredible } from './look-first.ts';
import { foldRun, type Root, type Run, type RunRef, runKey } from './run.ts';
import { type Seen, usesIn } from './uses.ts';

const LOOKS_AT_ONCE = 8;

/** Folds one event into what is known of its run, its root job and its datasets, and gives the claims that follow. */
export async function findingsOf(
  clients: Clients,
  event: LineageEvent,
  own: RunRef,
  root: Root,
): Promise<Findings & { run: Run }> {
  const { uses, inputs, outputs } = await usesIn(event, clients);
  const datasetsOf = (seen: Seen[]): Dataset[] => seen.map(({ identity }) => identity.dataset);
  const run = foldRun(event.run && (await readCheckpoint<Run>(clients.ledger, runKey(own))), event, {
    id: own.id,
    root,
    inputs: datasetsOf(inputs),
    outputs: datasetsOf(outputs),
    touched: uses.map(({ dataset }) => dataset),
  });
  const at = Date.parse(event.eventTime);
  const told = { at, sql: event.job?.facets.sql?.query.trim(), replayed: event.replayed === true };
  const sightings = await pMap(
    uses,
    async ({ dataset, use }) => ({ ...told, dataset, use, credible: await isCredible(clients, event, dataset, use) }),
    { concurrency: LOOKS_AT_ONCE },
  );
  const byDataset = groupBy<Sighting & { dataset: Dataset }>(sightings, ({ dataset }) => dataset);
  const pipeline = event.job && pipelineOf(root);
  const ofDatasets = await historyFindings(clients, pipeline, run.touched, (history, dataset) =>
    foldHistory(history, run, byDataset.get(dataset) ?? []),
  );
  const ofJob = event.job
    ? await jobFindings(clients, event, own.job, run)
    : { claims: [], checkpoints: [], records: [] };
  return {
    run,
    claims: [...ofDatasets.claims, ...ofJob.claims, ...aliasClaims([...inputs, ...outputs], at)],
    checkpoints: [
      ...ofDatasets.checkpoints,
      ...ofJob.checkpoints,
      ...(event.run ? [{ key: runKey(own), state: run }] : []),
    ],
    records: [...ofJob.records, ...testsIn(event, [...inputs, ...outputs])],
    problems: unreadableFacets(event),
  };
}

/** Changes a job's history of each dataset, and claims what the new histories say. */
export async function historyFindings(
  { ledger }: Clients,
  pipeline: Dataset | undefined,
  datasets: Dataset[],
  change: (history: History, dataset: Dataset) => History,
): Promise<{ claims: Claim[]; checkpoints: Checkpoint[] }> {
  const found = { claims: [] as Claim[], checkpoints: [] as Checkpoint[] };
  for (const dataset of datasets) {
    const scope = `lineage use ${dataset} ${pipeline ?? ''}`;
    const history = change((await readCheckpoint<History>(ledger, scope)) ?? [], dataset);
    const { facts, kept } = factsFrom(history, dataset, pipeline);
    found.claims.push({ scope, source: 'openlineage', facts });
    found.checkpoints.push({ key: scope, state: kept });
  }
  return found;
}

/** What a symlink teaches holds for every job and function: the newest word on a location names it. */
function aliasClaims(seen: Seen[], at: number): Claim[] {
  return seen.flatMap(({ identity: { dataset: name, location } }): Claim[] =>
    location === undefined || location === name
      ? []
      : [
          {
            scope: `alias ${location}`,
            source: 'openlineage',
            stamp: at,
            facts: [{ kind: 'alias', dataset: location, at, name }],
          },
        ],
  );
}

/** Undefined when all is well, so that one job's good event does not hide another's bad one. */
function unreadableFacets({ run, job, inputs, outputs, dataset }: LineageEvent): Problem[] | undefined {
  const names = unique([run, job, dataset, ...inputs, ...outputs].flatMap((holder) => holder?.facets.unreadable ?? []));
  const message = `Events of ${(job ?? dataset)?.name} have malformed facets, which are ignored: ${names.sort().join(', ')}`;
  return names.length > 0 ? [{ cause: 'invalid', message, fix: 'Correct or upgrade the producer' }] : undefined;
}
