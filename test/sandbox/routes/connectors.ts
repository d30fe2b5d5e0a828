// What only OpenMetadata's own connectors call, so that the benchmarks can run them here.
import { z } from 'zod';
import { draft } from '../entities/create.ts';
import { put } from '../entities/put.ts';
import { ApiError, notModelled } from '../errors.ts';
import { KINDS } from '../kinds.ts';
import type { Kind } from '../model.ts';
import { type Call, ok, parseBody, type Reply, type Route, route } from '../router.ts';

const CONNECTION_TESTS = new Map([
  ['DeltaLake', ['GetDatabases', 'GetTables']],
  ['OpenLineage', ['CheckBrokerConnectivity']],
]);

export const connectorRoutes: Route[] = [
  ...KINDS.filter(({ type }) => ['database', 'databaseSchema', 'table'].includes(type)).map((kind) =>
    route(`PUT /${kind.collection}/bulk?async`, (call) => putEach(call, kind)),
  ),
  route('GET /services/testConnectionDefinitions/name/{fqn}', (_, fqn) => connectionTest(fqn.split('.')[0] ?? '')),
  route('GET /storedProcedures?databaseSchema&fields&include&limit', () => ok({ data: [], paging: { total: 0 } })),
  route('POST /usage/compute.percentile/{type}/{date}', () => ({ status: 201 })),
];

function putEach(call: Call, kind: Kind): Reply {
  if (call.query.get('async') === 'true') throw notModelled('bulk writes in the background');
  const outcomes = parseBody(call, z.array(z.unknown())).map((request) => {
    try {
      return { request: put(call, draft(call, kind, request)).echo.fullyQualifiedName, status: 200 };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return { request, status: error.status, message: error.message };
    }
  });
  const successRequest = outcomes.filter(({ status }) => status === 200);
  const failedRequest = outcomes.filter(({ status }) => status !== 200);
  return ok({
    status: failedRequest.length === 0 ? 'success' : successRequest.length === 0 ? 'failure' : 'partialSuccess',
    numberOfRowsProcessed: outcomes.length,
    numberOfRowsPassed: successRequest.length,
    numberOfRowsFailed: failedRequest.length,
    successRequest,
    failedRequest,
  });
}

function connectionTest(name: string): Reply {
  const steps = CONNECTION_TESTS.get(name);
  if (!steps) throw notModelled(`the connection test of ${name}`);
  return ok({ name, steps: steps.map((step) => ({ name: step, description: step, mandatory: true })) });
}
