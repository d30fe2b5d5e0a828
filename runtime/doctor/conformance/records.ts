import { url } from '../../../shared/catalog/api.ts';
import { isRefused, mustHold } from './assertions.ts';
import type { Probe } from './probe.ts';
import { add, type Scratch } from './scratch.ts';

/** As the engine looks for a record before it repeats one. */
async function rowsAt({ catalog }: Scratch, path: string, timestamp: number): Promise<{ rows: object[] }> {
  const reply = await catalog.get<{ data: object[] }>(path + url`?startTs=${timestamp - 1}&endTs=${timestamp + 1}`);
  return { rows: reply?.data ?? [] };
}

export const RECORD_PROBES: Probe[] = [
  {
    name: 'profiles',
    assumes: 'A profile takes counts beyond 32 bits and is found by its time. Sent twice, it is stored twice',
    otherwise: 'Row counts are missing, or doubled by a retry',
    async run(scratch): Promise<string | undefined> {
      const { id, fullyQualifiedName } = await scratch.table();
      const timestamp = Date.now();
      const tableProfile = { timestamp, rowCount: 2 ** 40, sizeInByte: 2 ** 50 };
      const columnProfile = [{ name: 'a', timestamp, nullCount: 1 }];
      const body = {
        tableProfile,
        columnProfile,
        systemProfile: [{ timestamp, operation: 'INSERT', rowsAffected: 1 }],
      };
      const send = (): Promise<void> =>
        scratch.catalog.write({ method: 'PUT', path: url`/tables/${id}/tableProfile`, body });
      const path = url`/tables/${fullyQualifiedName}/tableProfile`;
      await send();
      mustHold('the history', await rowsAt(scratch, path, timestamp), { rows: [tableProfile] });
      await isRefused(send(), 409);
      return (await rowsAt(scratch, path, timestamp)).rows.length === 1
        ? 'A repeated profile is stored once'
        : undefined;
    },
  },
  {
    name: 'runs',
    assumes: "A patch adds a pipeline's tasks. A run's status replaces that of the same time, and can be deleted",
    otherwise: 'Runs are missing, shown twice, or pending for ever',
    async run(scratch): Promise<void> {
      const pipeline = await scratch.pipeline('running', { tasks: [{ name: 'read' }] });
      const tasks = [{ name: 'read', downstreamTasks: ['write'] }, { name: 'write' }];
      mustHold('the pipeline', await scratch.patch(pipeline, [add('/tasks', tasks)], { type: 'pipeline' }), { tasks });
      const timestamp = Date.now();
      const path = url`/pipelines/${pipeline.fullyQualifiedName}/status`;
      for (const executionStatus of ['Pending', 'Successful']) {
        const body = {
          timestamp,
          executionStatus,
          executionId: 'run',
          taskStatus: [{ name: 'write', executionStatus }],
        };
        await scratch.catalog.write({ method: 'PUT', path, body });
        mustHold('the history', await rowsAt(scratch, path, timestamp), { rows: [{ timestamp, executionStatus }] });
      }
      await scratch.catalog.write({ method: 'DELETE', path: `${path}/${timestamp}` });
      mustHold('the emptied history', await rowsAt(scratch, path, timestamp), { rows: [] });
    },
  },
  {
    name: 'tests',
    assumes: 'A test case needs no suite, its result is found by its time, and its table can still be deleted',
    otherwise: 'Test results are missing or doubled, or a tested table stays after it is dropped',
    async run(scratch): Promise<void> {
      const { catalog, name: testDefinition } = scratch;
      const definition = {
        description: 'A probe',
        entityType: 'COLUMN',
        testPlatforms: ['Other'],
        parameterDefinition: [],
      };
      await scratch.root('testDefinition', definition);
      const table = await scratch.table();
      const fqn = `${table.fullyQualifiedName}.a.probe`;
      const entityLink = `<#E::table::${table.fullyQualifiedName}::columns::a>`;
      await scratch.create('testCase', fqn, { name: 'probe', testDefinition, entityLink, parameterValues: [] });
      const result = { timestamp: Date.now(), testCaseStatus: 'Success' };
      const path = url`/dataQuality/testCases/testCaseResults/${fqn}`;
      await catalog.write({ method: 'POST', path, body: { ...result, testResultValue: [] } });
      mustHold('the history', await rowsAt(scratch, path, result.timestamp), { rows: [result] });
      await catalog.softDelete('table', table);
      mustHold('the deleted table', await scratch.read(table), { deleted: true });
    },
  },
];
