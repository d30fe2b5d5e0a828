import { z } from 'zod';
import { int32, object, oneOf, reference, text, texts, timestamp } from './common.ts';

export const lineageSource = oneOf(`
  Manual ViewLineage QueryLineage PipelineLineage DashboardLineage DbtLineage SparkLineage OpenLineage
  ExternalTableLineage CrossDatabaseLineage ChildAssets
`);

export const lineageDetails = object(
  {},
  {
    source: lineageSource,
    sqlQuery: text,
    description: text,
    pipeline: reference,
    columnsLineage: z.array(object({}, { fromColumns: texts, toColumn: text, function: text })),
    createdAt: timestamp,
    createdBy: text,
    updatedAt: timestamp,
    updatedBy: text,
    assetEdges: int32,
  },
);

export const edgeRequest = object(
  { edge: object({ fromEntity: reference, toEntity: reference }, { description: text, lineageDetails }) },
  {},
);
