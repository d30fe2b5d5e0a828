import pMap from 'p-map';
import type { LineageEvent } from '../../events/openlineage.ts';
import type { Findings } from '../../shared/apply/engine.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Claim } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { groupBy } from '../../shared/collections.ts';
import type { Clients } from '../../shared/function.ts';
import { testsIn } from './assertions.ts';
import { datasetsIn, type Seen } from './event-datasets.ts';
import { doubtedIn, foldHistory, type Sighting } from './history.ts';
import { historyFindings } from './history-findings.ts';
import { jobFindings, pipelineOf } from './job-findings.ts';
import { isCredible } from './look-first.ts';
import { renamesIn } from './renames.ts';
import { foldRun, type Root, type Run, type RunRef, runKey } from './run.ts';
import { usesIn } from './uses.ts';

const LOOKS_AT_ONCE = 8;

/** Folds one event into what is known of its run, its root job and its datasets, and gives the claims that follow. */
export async function findingsOf(
  clients: Clients,
  event: LineageEvent,
  own: RunRef,
  root: Root,
): Promise<Findings & { run: Run }> {
  const datasets = datasetsIn(clients.config, event);
  const renames = await renamesIn(event, datasets.outputs, clients);
  const uses = usesIn(event, datasets, renames);
  const run = foldRun(event.run && (await readCheckpoint<Run>(clients.ledger, runKey(own))), event, {
    id: own.id,
    root,
    inputs: datasets.inputs.map(({ identity }) => identity.dataset),
    outputs: datasets.outputs.map(({ identity }) => identity.dataset),
    touched: uses.map(({ dataset }) => dataset),
    renamed: renames.map(({ from }) => from),
  });

  const at = Date.parse(event.eventTime);
  const told = { at, sql: event.job?.facets.sql?.query.trim(), replayed: event.replayed === true };
  const look = async (
    dataset: Dataset,
    said: Omit<Sighting, 'credible'>,
  ): Promise<Sighting & { dataset: Dataset }> => ({
    ...said,
    dataset,
    credible: await isCredible(clients, event, dataset, said.use),
  });
  const sightings = groupBy(
    await pMap(uses, ({ dataset, use }) => look(dataset, { ...told, use }), { concurrency: LOOKS_AT_ONCE }),
    ({ dataset }) => dataset,
  );
  const pipeline = event.job && pipelineOf(root);
  const ofDatasets = await historyFindings(clients, pipeline, run.touched, async (history, dataset) => {
    // A table that was not there when the run began may be there now, though this event does not repeat it.
    const secondLooks = await Promise.all(doubtedIn(history, run).map((said) => look(dataset, said)));
    return foldHistory(history, run, [...secondLooks, ...(sightings.get(dataset) ?? [])]);
  });
  const ofJob = event.job && (await jobFindings(clients, event, own.job, run));

  const seen = [...datasets.inputs, ...datasets.outputs];
  return {
    run,
    claims: [...ofDatasets.claims, ...(ofJob?.claims ?? []), ...seen.flatMap((one) => aliasClaim(one, at))],
    checkpoints: [
      ...ofDatasets.checkpoints,
      ...(ofJob?.checkpoints ?? []),
      ...(event.run ? [{ key: runKey(own), state: run }] : []),
    ],
    records: [...(ofJob?.records ?? []), ...testsIn(event, seen)],
  };
}

/** What a symlink teaches holds for every job and function: the newest word on a location names it. */
function aliasClaim({ identity: { dataset: name, location } }: Seen, at: number): Claim[] {
  if (location === undefined || location === name) return [];
  const facts = [{ kind: 'alias' as const, dataset: location, at, name }];
  return [{ scope: `alias ${location}`, source: 'openlineage', stamp: at, facts }];
}
