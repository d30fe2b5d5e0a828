import { type Checkpoint, checkpoints, readCheckpoint } from '../../../shared/claims/checkpoint.ts';
import type { Claim } from '../../../shared/claims/claim.ts';
import type { Dataset } from '../../../shared/claims/dataset.ts';
import { claims } from '../../../shared/claims/store.ts';
import type { Findings } from '../../../shared/engine/apply/findings.ts';
import type { Clients } from '../../../shared/function.ts';
import { CachingReader } from '../../../shared/ledger/caching-reader.ts';
import { unique, withTimesMoved } from '../../../shared/util/collections.ts';
import type { Run } from '../event/run.ts';
import { aliasScopes } from '../history/aliases.ts';
import { historyFindings } from '../history/findings.ts';
import { type History, unitedHistory } from '../history/history.ts';
import { foldPipeline, type Pipeline, pipelineClaim, pipelineScope } from '../pipeline/pipeline.ts';
import type { RootRun } from '../pipeline/root-run.ts';
import { rootRunKey, statusFindings } from '../pipeline/status-findings.ts';

/** The fields of runs, histories and pipelines that contain event times. */
export const TIME_KEYS = ['at', 'saidAt', 'first', 'last'];

export interface Redating {
  /** The new time for each old one. */
  moves: Map<number, number>;
  /** The keys of the runs that contain the old times. */
  runs: string[];
  datasets: Dataset[];
  /** The keys of other checkpoints that contain the old times. */
  others: string[];
  /** Further checkpoints to store in the same transaction. */
  checkpoints: Checkpoint[];
}

/** Changes the times of some of a root job's events, wherever they are stored. The caller holds the job's lock. */
export async function redate(
  given: Clients,
  pipeline: Dataset | undefined,
  { moves, runs, datasets, others, checkpoints: further }: Redating,
): Promise<Findings & { renamed?: Dataset[] }> {
  if (moves.size === 0) return { checkpoints: further };
  const ledger = new CachingReader(given.ledger);
  const clients = { ...given, ledger };
  const moved = <State>(state: State): State => withTimesMoved(state, TIME_KEYS, (time) => moves.get(time) ?? time);
  const ownRuns = moved(await ledger.getAll(checkpoints, runs)) as Checkpoint<Run>[];

  const stored = pipeline ? await readCheckpoint<Pipeline>(ledger, pipelineScope(pipeline)) : undefined;
  const job = stored && { ...foldPipeline(undefined, moved(stored)), wasChild: stored.wasChild };
  const uses: History[number]['use'][] = [];
  const change = (history: History): History => {
    for (const { use } of history) uses.push(use);
    return unitedHistory(moved(history), []);
  };
  const found = await historyFindings(clients, pipeline, datasets, change, job);
  const aliases = await ledger.getAll(
    claims,
    unique(uses.flatMap(({ location }) => location ?? [])).flatMap(aliasScopes),
  );
  const findings: Required<Pick<Findings, 'claims' | 'checkpoints' | 'records'>> = {
    claims: [
      ...found.claims,
      ...aliases
        .filter(({ stamp }) => moves.has(stamp))
        .map((claim): Claim => ({ ...moved(claim), stamp: moves.get(claim.stamp), erases: true })),
    ],
    checkpoints: [...found.checkpoints, ...ownRuns, ...moved(await ledger.getAll(checkpoints, others)), ...further],
    records: [],
  };
  if (!pipeline || !job) return findings;

  findings.claims.push(pipelineClaim(clients.config, pipeline, job));
  findings.checkpoints.push({ key: pipelineScope(pipeline), state: job });
  for (const id of unique(ownRuns.map(({ state }) => state.root.id))) {
    const rootRun = await readCheckpoint<RootRun>(ledger, rootRunKey(pipeline, id));
    if (!rootRun) continue;
    const after = moved(rootRun);
    after.runs.sort((one, other) => other.first - one.first);
    const status = await statusFindings(ledger, { dataset: pipeline, pipeline: job }, id, () => after);
    for (const checkpoint of status.checkpoints) ledger.assume(checkpoints, checkpoint);
    findings.checkpoints.push(...status.checkpoints);
    findings.records.push(...status.records);
  }
  return { ...findings, renamed: ownRuns.flatMap(({ state }) => state.renamed) };
}
