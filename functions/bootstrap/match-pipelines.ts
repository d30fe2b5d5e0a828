import type { DesiredPipeline } from './desired.ts';
import type { Entity } from './entities.ts';
import { valueAt } from './setting.ts';

export interface Pipeline extends Entity {
  pipelineType: string;
  service: { id: string };
  enabled?: boolean;
  deployed?: boolean;
}

/** A desired pipeline, to be matched with an observed one. */
export interface Slot extends DesiredPipeline {
  /** The key of its note in `Memory`. */
  key: string;
  /** The name to use if the pipeline has to be created. */
  name: string;
  /** The id of the pipeline that matched last time. */
  knownId?: string;
}

type Evidence = (slot: Slot, pipeline: Pipeline) => boolean;

/** Matches each slot with an observed pipeline of its type, under any name. No pipeline fills two slots. */
export function matchPipelines(slots: Slot[], observed: Pipeline[], isFirstVisit: boolean): Map<Slot, Pipeline> {
  const isOnlyProject = slots.filter(({ type }) => type === 'dbt').length === 1;
  const strongestFirst: Evidence[] = [
    (slot, { id }): boolean => slot.knownId === id,
    (slot, { name }): boolean => slot.name === name,
    ({ type, config }, pipeline): boolean =>
      type === 'dbt' && artifactsOf(config) === artifactsOf(valueAt(pipeline, 'sourceConfig.config')),
    // A dbt pipeline that reads other artifacts is likely to be another project's.
    ({ type }, { deleted }): boolean => !deleted && (type !== 'dbt' || (isFirstVisit && isOnlyProject)),
  ];
  const matches = new Map<Slot, Pipeline>();
  const free = new Set(observed);
  for (const fits of strongestFirst) {
    for (const slot of slots.filter((one) => !matches.has(one))) {
      const match = [...free].find((pipeline) => pipeline.pipelineType === slot.type && fits(slot, pipeline));
      if (!match) continue;
      matches.set(slot, match);
      free.delete(match);
    }
  }
  return matches;
}

function artifactsOf(config: unknown): string {
  const part = (key: string): unknown => valueAt(config, `dbtConfigSource.dbtPrefixConfig.${key}`) ?? '';
  return `${part('dbtBucketName')}/${part('dbtObjectPrefix')}`.split('/').filter(Boolean).join('/');
}
