import { digest } from '../../shared/util/collections.ts';
import type { DesiredPipeline, DesiredService } from './desired.ts';
import { settleLogins } from './logins.ts';
import { matchPipelines, type Pipeline, type Slot } from './match-pipelines.ts';
import { pipelinesOf, setUpPipeline, startPipeline } from './pipeline.ts';
import { type Run, step, warn } from './run.ts';
import type { Service } from './services.ts';
import { valueAt } from './setting.ts';

export async function setUpPipelines(run: Run, desired: DesiredService, service: Service): Promise<void> {
  const { memory } = run;
  const prefix = `pipeline ${service.id} `;
  const unlisted = memory
    .keysAfter(`${prefix}dbt `)
    .filter((project) => !desired.pipelines.some((pipeline) => pipeline.project === project))
    .map((project): DesiredPipeline => ({ type: 'dbt', project, schedule: '', config: {} }));
  // Our pipelines do not fit a service of another type, so there keep only the slots that switch a pipeline off.
  const slots = [...desired.pipelines, ...unlisted]
    .filter(({ schedule }) => service.serviceType === desired.serviceType || schedule === '')
    .map((pipeline): Slot => {
      const parts = [pipeline.type, ...(pipeline.project ? [pipeline.project] : [])];
      const key = prefix + parts.join(' ');
      return { ...pipeline, key, name: dagName([service.name, ...parts]), knownId: memory.get(key)?.id };
    });
  const observed = await pipelinesOf(run, service);
  const matches = matchPipelines(slots, observed, memory.keysAfter(prefix).length === 0);
  const ready = new Map<Slot, Pipeline>();
  for (const slot of slots) {
    const place = { kind: desired.kind, service, slot };
    const pipeline = await step(run, slot.name, () => setUpPipeline(run, place, matches.get(slot)));
    if (pipeline) ready.set(slot, pipeline);
  }
  // Only now is it known which secrets are needed, and they must be in place before a pipeline's first run.
  const current = new Map([...observed, ...ready.values()].map((pipeline) => [pipeline.id, pipeline]));
  await settleLogins(run, desired.kind, service, [...current.values()], desired);
  for (const [slot, pipeline] of ready) await step(run, slot.name, () => startPipeline(run, slot, pipeline));
  if (!run.context.dryRun && slots.length > 0) warnOfHarm(run, desired, await pipelinesOf(run, service));
}

/** A pipeline's name is also its Airflow DAG id, which is unique across services and has a limited character set. */
function dagName(parts: string[]): string {
  const name = parts.join('_');
  return /^[\w-]{1,200}$/.test(name)
    ? name
    : `${name.replace(/[^\w-]/g, '_').slice(0, 200)}_${digest(name).slice(0, 6)}`;
}

function warnOfHarm(run: Run, { kind, fedBy }: DesiredService, observed: Pipeline[]): void {
  if (kind !== 'databaseService') return;
  for (const pipeline of observed) {
    if (pipeline.pipelineType !== 'metadata' || pipeline.deleted || pipeline.enabled === false) continue;
    const name = pipeline.fullyQualifiedName;
    if (fedBy) {
      warn(run, `The pipeline ${name} would duplicate or delete the tables of the ${fedBy} function. Run only one`);
    } else if (valueAt(pipeline, 'sourceConfig.config.markDeletedTables') !== false) {
      warn(run, `The pipeline ${name} soft-deletes the tables that it does not see. Switch markDeletedTables off`);
    }
  }
}
