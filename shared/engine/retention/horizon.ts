import type { LineageEvent } from '../../../events/openlineage.ts';
import { type Checkpoint, checkpoints } from '../../claims/checkpoint.ts';
import { jobDataset } from '../../claims/dataset.ts';
import { deadLetters } from '../../ledger/dead-letters.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';

/** The subject prefix of the problem that lists a job's skipped events. */
export const TOO_OLD = 'lineage too old ';

/**
 * A job's horizon is the time of the newest event of its forgotten runs. A key without a namespace is for runs that an
 * earlier release stored.
 */
export function horizonKey({ namespace, name }: { namespace?: string; name: string }): string {
  return `lineage horizon ${namespace === undefined ? name : jobDataset(namespace, name)}`;
}

export async function readHorizons(ledger: LedgerReader, keys: string[]): Promise<Map<string, number>> {
  const found = (await ledger.getAll(checkpoints, keys)) as Checkpoint<number>[];
  return new Map(found.map(({ key, state }) => [key, state]));
}

/** The OpenLineage events that are parked and may yet succeed. */
export async function* parkedLineage(ledger: LedgerReader): AsyncGenerator<LineageEvent> {
  for await (const { functionName, invalid, event } of ledger.scan(deadLetters)) {
    if (functionName === 'lineage' && !invalid) yield event.data as LineageEvent;
  }
}
