import { isKind } from '../../catalog/catalog.ts';
import type { Edge, EntityType } from '../../catalog/entities.ts';
import { EDGE } from '../../ownership/edge-slots.ts';
import type { LastAppliedEdge } from '../../ownership/last-applied.ts';
import { authorsOf, stampsOf } from '../../ownership/last-applied-edge.ts';
import { mappingsOf } from '../../ownership/mappings.ts';
import { digestOf } from '../../ownership/ownership.ts';
import type { AdoptedEdge } from './adoption.ts';
import type { Feeder } from './feeder.ts';

const RUN_SOURCES = ['OpenLineage', 'SparkLineage'];

/** What the official connector writes on each edge. */
const STOCK_DESCRIPTION = /^Lineage extracted from OpenLineage job: \S+$/;

/**
 * The parts of an edge that the feeder wrote. The catalog names who drew an edge and who changed it last, but not who
 * wrote which part. So once anybody else has edited it, its mappings and texts are not adopted.
 */
export async function adoptionOfEdge(
  feeder: Feeder,
  edge: Edge,
  stored: LastAppliedEdge | undefined,
): Promise<AdoptedEdge | undefined> {
  const { from, to, details } = edge;
  const { source = 'Manual', sqlQuery, description, pipeline } = details;
  const known = stored?.from.id === from.id && stored.to.id === to.id ? stored : undefined;
  if (from.deleted || !isKind(from.type) || known?.marks[EDGE]?.ours || known?.intended) return undefined;
  const { createdBy, updatedBy } = stampsOf(edge);
  if (!feeder.is(createdBy ?? updatedBy)) return undefined;
  const drawnBy = pipeline?.fullyQualifiedName;
  const ownsPipeline = async (): Promise<boolean> => drawnBy !== undefined && feeder.madePipeline(drawnBy);
  const isFromRuns =
    RUN_SOURCES.includes(source) || (source === 'PipelineLineage' && (!pipeline || (await ownsPipeline())));
  if (!isFromRuns) return undefined;

  const alone = authorsOf(edge, known).every((author) => feeder.is(author));
  // A mapping with a function was drawn by hand in the UI: no feeder sets one.
  const mappings = alone ? mappingsOf(edge).filter((mapping) => !mapping.function) : [];
  return {
    from: { type: from.type as EntityType, fqn: from.fqn, id: from.id },
    drawnBy,
    parts: {
      source,
      ...(alone && sqlQuery && { sql: digestOf(sqlQuery) }),
      ...(description && (alone || STOCK_DESCRIPTION.test(description)) && { description: digestOf(description) }),
      ...(pipeline && (alone || (await ownsPipeline())) && { pipeline: pipeline.id }),
      ...(mappings.length > 0 && { mappings }),
    },
    at: Date.now(),
  };
}

/** The names of the edge's parts that others wrote, which stay. */
export function sparedOn(edge: Edge, { parts }: AdoptedEdge): string[] {
  const { sqlQuery, description, pipeline } = edge.details;
  const spared = {
    mappings: mappingsOf(edge).length > (parts.mappings?.length ?? 0),
    SQL: sqlQuery && !parts.sql,
    description: description && !parts.description,
    pipeline: pipeline && !parts.pipeline,
  };
  return Object.entries(spared).flatMap(([part, stays]) => (stays ? [part] : []));
}
