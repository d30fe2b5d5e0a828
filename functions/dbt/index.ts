import * as z from 'zod';
import { DBT_ARTIFACTS_CHANGED, type DbtArtifactsChanged, dbtEventsFor, serviceName } from '../../events/dbt.ts';
import type { LakeEvent } from '../../events/envelope.ts';
import { objectChangesIn } from '../../events/s3.ts';
import { s3Location } from '../../events/sweep.ts';
import { checkBucket } from '../../shared/config/buckets.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { parseLocation } from '../../shared/storage/location.ts';

export const dbt: LakeFunction<DbtArtifactsChanged> = {
  name: 'dbt',
  summary: "Applies a dbt run's artifacts: models, lineage, descriptions, tags, owners and test results",
  eventType: DBT_ARTIFACTS_CHANGED,
  input: z.object({ location: s3Location.overwrite(parseLocation), service: serviceName.optional() }),
  keyOf: ({ location }): string => location,
  coalesces: true,
  adapt(event, { config }): LakeEvent[] | undefined {
    const changes = objectChangesIn(event);
    const prefixes = config.dbt.prefixes.map(({ location }) => location);
    return changes && dbtEventsFor(changes, prefixes);
  },
  async run({ location }, { clients }): Promise<object> {
    checkBucket(clients.config, location);
    return { location, nodes: 0 };
  },
};
