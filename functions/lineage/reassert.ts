import { url } from '../../shared/catalog/api.ts';
import type { Checkpoint } from '../../shared/claims/checkpoint.ts';
import { checkpoints } from '../../shared/claims/checkpoint.ts';
import type { RunRecord } from '../../shared/claims/record.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Work } from '../../shared/engine/state/work.ts';
import type { Context } from '../../shared/function.ts';
import { bindings } from '../../shared/resolver/binding.ts';
import { groupBy } from '../../shared/util/collections.ts';
import { pipelineScope } from './pipeline/pipeline.ts';
import { statusOf } from './pipeline/root-run.ts';
import type { Reported } from './pipeline/status-findings.ts';
import { partsOfRootRunKey, ROOT_RUN, runRecord } from './pipeline/status-findings.ts';

/** Sends the statuses again that a restored catalog lacks, for the runs that the ledger still has. */
export async function reassertRuns({ clients: { ledger, catalog }, engine }: Context): Promise<Work[]> {
  const keys: string[] = [];
  for await (const { key } of ledger.scan(checkpoints, ROOT_RUN)) keys.push(key);
  const staged: Work[] = [];
  for (const [pipeline, own] of groupBy(keys, (key) => partsOfRootRunKey(key).pipeline)) {
    const fqn = (await ledger.get(bindings, pipeline))?.entity.fqn;
    if (fqn === undefined) continue;
    const find = async (): Promise<Findings> => {
      const runs = ((await ledger.getAll(checkpoints, own)) as Checkpoint<Reported>[]).filter(
        ({ state }) => !state.withdrawn,
      );
      const times = runs.map(({ state }) => state.timestamp).sort((one, other) => one - other);
      const range = url`/pipelines/${fqn}/status?startTs=${(times[0] ?? 1) - 1}&endTs=${(times.at(-1) ?? 1) + 1}`;
      const shown = new Map(
        (await catalog.get<{ data: RunRecord['status'][] }>(range))?.data.map((one) => [
          one.timestamp,
          one.executionStatus,
        ]),
      );
      const missing = runs
        .filter(({ state }) => shown.get(state.timestamp) !== statusOf(state, state.timestamp).executionStatus)
        .map(({ key, state }) => ({ key, state: { ...state, revision: state.revision + 1 } }));
      return {
        checkpoints: missing,
        records: missing.map(({ key, state }) => runRecord(pipeline, partsOfRootRunKey(key).runId, state)),
      };
    };
    staged.push(await engine.stage(pipelineScope(pipeline), find));
  }
  return staged;
}
