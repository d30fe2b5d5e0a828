import { describe, expect, it } from 'vitest';
import { matchPipelines, type Slot } from '../../../functions/bootstrap/match-pipelines.ts';

const reading = (dbtObjectPrefix: string) => ({
  dbtConfigSource: { dbtPrefixConfig: { dbtBucketName: 'lake', dbtObjectPrefix } },
});

function slot(type: Slot['type'], name: string, knownId?: string): Slot {
  return { type, name, key: name, knownId, schedule: '0 0 * * *', config: reading(name) };
}

function held(pipelineType: string, name: string, prefix = '') {
  const sourceConfig = { config: reading(prefix) };
  return { id: name, name, fullyQualifiedName: name, pipelineType, service: { id: 'hive' }, sourceConfig };
}

function matched(slots: Slot[], pipelines: ReturnType<typeof held>[], isFirstVisit = true) {
  const matches = matchPipelines(slots, pipelines, isFirstVisit);
  return slots.map((one) => matches.get(one)?.name);
}

describe('matching pipelines', () => {
  it('prefers the one that it knows, then the one of its name, then any of the type', () => {
    const pipelines = [held('profiler', 'a'), held('metadata', 'b'), held('metadata', 'ours'), held('metadata', 'c')];
    expect(matched([slot('metadata', 'ours', 'c')], pipelines)).toEqual(['c']);
    expect(matched([slot('metadata', 'ours')], pipelines)).toEqual(['ours']);
    expect(matched([slot('metadata', 'other')], pipelines)).toEqual(['b']);
  });

  it('tells dbt pipelines apart by their artifacts', () => {
    const pipelines = [held('dbt', 'a', 'finance'), held('dbt', 'b', 'sales/')];
    expect(matched([slot('dbt', 'hr'), slot('dbt', 'sales')], pipelines)).toEqual([undefined, 'b']);
  });

  it("gives a lone project any dbt pipeline at first, but does not take somebody's for a project added later", () => {
    const pipelines = [held('dbt', 'theirs', 'finance')];
    expect(matched([slot('dbt', 'sales')], pipelines)).toEqual(['theirs']);
    expect(matched([slot('dbt', 'sales')], pipelines, false)).toEqual([undefined]);
  });
});
