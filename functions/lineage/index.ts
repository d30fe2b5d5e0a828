import type { LakeEvent } from '../../events/envelope.ts';
import { OWN_PRODUCER } from '../../events/notices.ts';
import {
  isOpenLineage,
  type LineageEvent,
  lineageEvent,
  OPENLINEAGE_RECEIVED,
  rootJobKey,
} from '../../events/openlineage.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { identify } from '../../shared/openlineage/identify.ts';
import { skipsAsTooOld } from '../../shared/retention/horizon.ts';
import { orphanCheckpoint, placeOrphans, rootOf, runOf } from './ancestry.ts';
import { findingsOf } from './findings.ts';
import { afterRename } from './history-findings.ts';
import { pipelineOf, pipelineScope } from './job-findings.ts';
import { noteUnreadableFacets } from './unreadable.ts';

export const lineage: LakeFunction<LineageEvent> = {
  name: 'lineage',
  summary: 'Applies one OpenLineage event: edges, tables, the pipeline and its run',
  eventType: OPENLINEAGE_RECEIVED,
  input: lineageEvent,
  keyOf: rootJobKey,
  adapt: (event): LakeEvent[] | undefined =>
    isOpenLineage(event.data) ? [{ ...event, type: OPENLINEAGE_RECEIVED }] : undefined,
  async run(event, context): Promise<undefined> {
    // Our own dataset event, come back through a file or a backfill.
    if ('producer' in event && event.producer === OWN_PRODUCER) return undefined;
    const { clients, engine } = context;
    const own = runOf(clients, event);
    const root = await rootOf(clients, event, own);
    if (await skipsAsTooOld(context, event, [own.job.name, root.job.name])) return undefined;
    const pipeline = event.job && pipelineOf(root);
    const subject = pipeline
      ? pipelineScope(pipeline)
      : `lineage dataset ${event.dataset && identify(clients.config, event.dataset)?.dataset}`;
    const { run } = await engine.apply(subject, async () => {
      const found = await findingsOf(clients, event, own, root);
      return { ...found, checkpoints: [...(found.checkpoints ?? []), ...orphanCheckpoint(event, found.run)] };
    });
    await noteUnreadableFacets(context, event, own);
    for (const dataset of run.renamed) await afterRename(context, dataset, pipeline);
    if (event.run) await placeOrphans(context, own);
    // The root's event may have been applied by another worker just now.
    if (root.provisional) await placeOrphans(context, root);
    return undefined;
  },
};
