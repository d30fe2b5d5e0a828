import pMap from 'p-map';
import type { LineageEvent } from '../../events/openlineage.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Clients, Context } from '../../shared/function.ts';
import { looksLikeCopy } from '../../shared/resolver/copies.ts';
import { readEnvironments } from '../../shared/resolver/environments.ts';
import { SCRATCH } from '../../shared/resolver/exclusions.ts';
import { groupBy } from '../../shared/util/collections.ts';
import { testsIn } from './event/assertions.ts';
import { datasetsIn } from './event/datasets.ts';
import { placeDatasets } from './event/environment.ts';
import { isCredible } from './event/look-first.ts';
import { renamesIn } from './event/renames.ts';
import { foldRun, type Root, type Run, type RunRef, runKey } from './event/run.ts';
import { usesIn } from './event/uses.ts';
import { aliasClaim } from './history/aliases.ts';
import { historyFindings } from './history/findings.ts';
import { doubtedIn, foldHistory, type Sighting } from './history/history.ts';
import { jobFindings } from './pipeline/job-findings.ts';
import type { Pipeline } from './pipeline/pipeline.ts';
import { isCovered, pipelineOf, pipelineScope } from './pipeline/pipeline.ts';
import type { RootRun } from './pipeline/root-run.ts';
import { rootRunKey } from './pipeline/status-findings.ts';

const LOOKS_AT_ONCE = 8;

/** Folds one event into what is known of its run, its root job and its datasets, and gives the claims that follow. */
export async function findingsOf(
  context: Context,
  event: LineageEvent,
  own: RunRef,
  root: Root,
  stated: Map<Dataset, string>,
): Promise<Findings & { run: Run }> {
  const { clients } = context;
  const datasets = datasetsIn(clients.config, event);
  await placeDatasets(context, datasets, stated);
  for (const location of datasets.scratch) context.exclude(location, SCRATCH);
  const renames = await renamesIn(event, datasets.outputs, clients, () => isAbroad(clients, root));
  const uses = await usesIn(event, datasets, renames);
  const run = foldRun(event.run && (await readCheckpoint<Run>(clients.ledger, runKey(own))), event, {
    id: own.id,
    job: own.job,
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
  const ofJob =
    event.job &&
    (await jobFindings(
      clients,
      event,
      own.job,
      run,
      datasets.outputs.map(({ identity }) => identity),
    ));
  const ofDatasets = await historyFindings(
    clients,
    pipeline,
    run.touched,
    async (history, dataset) => {
      // Recheck the run's doubted uses: a table missing earlier may exist now, even if this event does not name it.
      const secondLooks = await Promise.all(doubtedIn(history, run).map((said) => look(dataset, said)));
      return foldHistory(history, dataset, run, [...secondLooks, ...(sightings.get(dataset) ?? [])]);
    },
    ofJob?.pipeline,
  );

  const isMuted = pipeline !== undefined && isCovered(clients.config.exclude, pipeline, ofJob?.pipeline);
  const seen = isMuted ? [] : [...datasets.inputs, ...datasets.outputs];
  return {
    run,
    claims: [
      ...ofDatasets.claims,
      ...(ofJob?.claims ?? []),
      ...seen.flatMap(({ identity }) => aliasClaim(identity, at)),
    ],
    checkpoints: [
      ...ofDatasets.checkpoints,
      ...(ofJob?.checkpoints ?? []),
      ...(event.run ? [{ key: runKey(own), state: run }] : []),
    ],
    records: [...(ofJob?.records ?? []), ...testsIn(event, seen).map((test) => ({ ...test, origin: pipeline }))],
  };
}

/** Whether all that the run, or else its job, is known to have written is in another environment. */
async function isAbroad({ ledger }: Clients, root: Root): Promise<boolean> {
  const pipeline = pipelineOf(root);
  const known = [
    await readCheckpoint<RootRun>(ledger, rootRunKey(pipeline, root.id)),
    await readCheckpoint<Pipeline>(ledger, pipelineScope(pipeline)),
  ];
  const telling = known.find((one) => one?.here || one?.abroad);
  if (telling) return !telling.here;
  return looksLikeCopy(root.job.namespace) && Object.keys((await readEnvironments(ledger)).others).length > 0;
}
