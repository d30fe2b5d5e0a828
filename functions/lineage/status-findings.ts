import { type Checkpoint, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { RunRecord } from '../../shared/claims/record.ts';
import { sameJson } from '../../shared/collections.ts';
import type { LedgerReader } from '../../shared/ledger/ledger.ts';
import { foldRootRun, type RootRun, statusOf, type Told } from './root-run.ts';
import type { Run } from './run.ts';

interface Reported extends RootRun {
  /** What the catalog keeps its status under. */
  timestamp: number;
  /** Counts the changes of status. */
  revision: number;
}

export function rootRunKey(pipeline: Dataset, runId: string): string {
  return `lineage root ${runId} ${pipeline}`;
}

/** Adds a run to its root run, and gives that run's status if it has changed. */
export async function statusFindings(
  ledger: LedgerReader,
  pipeline: Dataset,
  run: Run,
  told: Told,
): Promise<{ checkpoints: Checkpoint[]; records: RunRecord[] }> {
  const runId = run.root.id;
  const before = await readCheckpoint<Reported>(ledger, rootRunKey(pipeline, runId));
  const after = foldRootRun(before, run, told);
  const timestamp =
    before?.first === after.first ? before.timestamp : await freeTimestamp(ledger, pipeline, runId, after.first);
  const status = statusOf(after, timestamp);
  const changed = !before || !sameJson(statusOf(before, before.timestamp), status);
  const revision = (before?.revision ?? 0) + (changed ? 1 : 0);
  return {
    checkpoints: [
      { key: rootRunKey(pipeline, runId), state: { ...after, timestamp, revision } },
      ...(timestamp === before?.timestamp ? [] : [{ key: timestampKey(pipeline, timestamp), state: runId }]),
    ],
    records: changed ? [{ kind: 'run', dataset: pipeline, runId, revision, status }] : [],
  };
}

/** The catalog keeps one status a millisecond, so a run that starts with another takes the next one that is free. */
async function freeTimestamp(ledger: LedgerReader, pipeline: Dataset, runId: string, start: number): Promise<number> {
  for (let timestamp = start; ; timestamp++) {
    const holder = await readCheckpoint<string>(ledger, timestampKey(pipeline, timestamp));
    if (holder === undefined || holder === runId) return timestamp;
  }
}

export function timestampKey(pipeline: Dataset, timestamp: number): string {
  return `lineage timestamp ${timestamp} ${pipeline}`;
}
