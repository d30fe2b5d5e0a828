import { DBT_ARTIFACTS_CHANGED, type DbtArtifactsChanged } from '../../events/dbt.ts';
import { createEvent } from '../../events/envelope.ts';
import type { Context } from '../../shared/function.ts';
import { deadLetters } from '../../shared/ledger/dead-letters.ts';
import { digest } from '../../shared/util/collections.ts';
import type { Project } from './project.ts';

/**
 * Parks an event, so that `reconcile` reapplies the folder until the parser succeeds. The run does not fail, since all
 * else is applied. A local folder may be on another machine, so it waits for the project's next run instead.
 */
export async function parkForRetry(
  { engine }: Context,
  project: Project,
  data: DbtArtifactsChanged,
  reason: string,
): Promise<void> {
  if (!data.location.startsWith('s3://')) return;
  const letter = deadLetters.put({
    // One dead letter per project is enough: applying any folder parses all of the project's SQL.
    id: digest(['dbt retry', project.key]).replace(/[-_]/g, '0'),
    functionName: 'dbt',
    event: createEvent({ type: DBT_ARTIFACTS_CHANGED, source: '/lakeline/dbt', key: data.location, data }),
    reason: `Some column lineage is yet to be traced: ${reason}`,
    invalid: false,
    parkedAt: new Date().toISOString(),
  });
  await engine.apply(`${project.key}, retry`, async () => ({ writes: [letter] }));
}
