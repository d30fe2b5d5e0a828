import type { LakeEvent } from '../../events/envelope.ts';
import {
  isOpenLineage,
  type LineageEvent,
  lineageEvent,
  OPENLINEAGE_RECEIVED,
  rootJobKey,
} from '../../events/openlineage.ts';
import type { Context, LakeFunction } from '../../shared/function.ts';
import { forgetLineage } from './forget.ts';
import { reassertRuns } from './reassert.ts';
import { applyLineageRules } from './rules.ts';
import { applyFirst } from './turn.ts';

export const lineage: LakeFunction<LineageEvent> = {
  name: 'lineage',
  summary: 'Applies one OpenLineage event: edges, tables, the pipeline and its run',
  eventType: OPENLINEAGE_RECEIVED,
  input: lineageEvent,
  keyOf: rootJobKey,
  brief: true,
  adapt: (event): LakeEvent[] | undefined =>
    isOpenLineage(event.data) ? [{ ...event, type: OPENLINEAGE_RECEIVED }] : undefined,
  run: (event, context): Promise<undefined> => runAll([event], context),
  runAll,
  forget: forgetLineage,
  applyRules: applyLineageRules,
  reassert: reassertRuns,
};

async function runAll(events: LineageEvent[], context: Context): Promise<undefined> {
  for (let done = 0; done < events.length; ) {
    done += await applyFirst(events.slice(done) as [LineageEvent, ...LineageEvent[]], context);
  }
  return undefined;
}
