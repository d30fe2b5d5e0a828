import { DBT_ARTIFACTS_CHANGED, type DbtArtifactsChanged } from '../../events/dbt.ts';
import { createEvent } from '../../events/envelope.ts';
import type { Context } from '../../shared/function.ts';
import { deadLetters } from '../../shared/ledger/dead-letters.ts';
import { digest } from '../../shared/util/collections.ts';
import type { Project } from './project.ts';

/**
 * Has `reconcile` apply the folder again until the parser gets through. The run itself does not fail, since all else
 * is applied. A local folder may be another machine's, so there the project's next run is the next try.
 */
export async function parkForRetry(
  { engine }: Context,
  project: Project,
  data: DbtArtifactsChanged,
  reason: string,
): Promise<void> {
  if (!data.location.startsWith('s3://')) return;
  const letter = deadLetters.put({
    // Any folder has all of its project's SQL parsed, so one letter is enough.
    id: digest(['dbt retry', project.key]).replace(/[-_]/g, '0'),
    functionName: 'dbt',
    event: createEvent({ type: DBT_ARTIFACTS_CHANGED, source: '/lakeline/dbt', key: data.location, data }),
    reason: `Some column lineage is yet to be traced: ${reason}`,
    invalid: false,
    parkedAt: new Date().toISOString(),
  });
  await engine.apply(`${project.key}, retry`, async () => ({ erased: [letter] }));
}
