import { z } from 'zod';
import { anyObject, int32, milliseconds, object, oneOf, reference, text, texts, timestamp } from './common.ts';

function numbers(names: string): Record<string, z.ZodNumber> {
  return Object.fromEntries(names.split(' ').map((name) => [name, z.number()]));
}

const bound = z.union([z.number(), text]);

export const profileRequest = object(
  {
    tableProfile: object(
      { timestamp: milliseconds },
      {
        ...numbers('rowCount columnCount sizeInByte profileSample'),
        profileSampleType: oneOf('PERCENTAGE ROWS'),
        createDateTime: text,
      },
    ),
  },
  {
    columnProfile: z.array(
      object(
        { name: text, timestamp: milliseconds },
        {
          ...numbers('valuesCount valuesPercentage validCount duplicateCount nullCount nullProportion missingCount'),
          ...numbers('missingPercentage uniqueCount uniqueProportion distinctCount distinctProportion'),
          ...numbers('minLength maxLength mean sum stddev variance'),
          min: bound,
          max: bound,
          median: bound,
        },
      ),
    ),
    systemProfile: z.array(
      object({ timestamp: milliseconds }, { operation: oneOf('INSERT UPDATE DELETE WRITE'), rowsAffected: int32 }),
    ),
  },
);

const executionStatus = oneOf('Successful Failed Pending Skipped');
const datasetUsage = { columns: texts, rowCount: int32, sizeBytes: int32, version: text };

export const pipelineStatus = object(
  { timestamp, executionStatus },
  {
    taskStatus: z.array(
      object({ name: text, executionStatus }, { startTime: timestamp, endTime: timestamp, logLink: text }),
    ),
    executionId: text,
    endTime: timestamp,
    version: text,
    parameters: anyObject,
    executedBy: reference,
    error: object({}, { errorType: text, errorMessage: text, stackTrace: text, failedTask: text }),
    metrics: object({}, { totalRowsProcessed: int32, totalBytesProcessed: int32 }),
    inputs: z.array(object({ datasetFQN: text }, datasetUsage)),
    outputs: z.array(
      object(
        { datasetFQN: text },
        { ...datasetUsage, partitions: texts, mode: oneOf('overwrite append merge upsert') },
      ),
    ),
  },
);

export const testResult = object(
  {
    timestamp: milliseconds,
    testCaseStatus: oneOf('Success Failed Aborted Queued'),
    testResultValue: z.array(object({}, { name: text, value: text, predictedValue: text })),
  },
  {
    ...numbers('passedRowsPercentage failedRowsPercentage minBound maxBound'),
    fqn: text,
    result: text,
    sampleData: text,
    passedRows: int32,
    failedRows: int32,
  },
);
