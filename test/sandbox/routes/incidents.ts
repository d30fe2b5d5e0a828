import { z } from 'zod';
import { badRequest } from '../errors.ts';
import type { Row, TimedRecord } from '../model.ts';
import { authorize } from '../rights.ts';
import { type Call, integerParameter, ok, parseBody, type Reply, type Route, route } from '../router.ts';
import { object, oneOf, reference, text } from '../schemas/common.ts';
import { referenceTo } from '../store.ts';

const PATH = '/dataQuality/testCases/testCaseIncidentStatus';
const SORT = 'testCaseResolutionStatus';

const resolved = object(
  {
    testCaseFailureReason: oneOf('FalsePositive MissingData Duplicates OutOfBounds Other'),
    testCaseFailureComment: text,
  },
  { resolvedBy: reference },
);
const newStatus = object(
  { testCaseReference: text, testCaseResolutionStatusType: oneOf('New Ack Assigned Resolved') },
  { testCaseResolutionStatusDetails: z.union([resolved, object({ assignee: reference }, {})]), severity: text },
);

export const incidentRoutes: Route[] = [
  route(`GET ${PATH}?startTs&endTs&latest&limit&testCaseFQN`, listStatuses),
  route(`POST ${PATH}`, postStatus),
];

/** A failed result joins the open incident, if there is one. */
export function openIncident(call: Call, testCase: Row): void {
  if (!openStatus(call, testCase)) addStatus(call, testCase, { testCaseResolutionStatusType: 'New' });
}

function listStatuses(call: Call): Reply {
  const { store, query } = call;
  const [start, end] = ['startTs', 'endTs'].map((name) => integerParameter(call, name, Number.MAX_SAFE_INTEGER));
  const fqn = query.get('testCaseFQN');
  const data = (fqn === null ? store.all('testCase') : [store.findByName('testCase', fqn) ?? []].flat())
    .flatMap((row) => store.newestFirst(row, SORT).slice(0, query.get('latest') === 'true' ? 1 : undefined))
    .filter(({ timestamp }) => timestamp >= Number(start) && timestamp <= Number(end));
  return ok({ data: data.slice(0, Number(query.get('limit') ?? 10)), paging: { total: data.length } });
}

function postStatus(call: Call): Reply {
  authorize(call, 'EditTests', 'table');
  const { testCaseReference, ...status } = parseBody(call, newStatus);
  const testCase =
    call.store.findByName('testCase', testCaseReference) ?? call.store.named('testCase', testCaseReference);
  const type = status.testCaseResolutionStatusType;
  if (type === 'Resolved' && call.store.records(testCase, SORT).length === 0)
    throw badRequest('Cannot find the last incident status');
  return ok((type === 'New' && openStatus(call, testCase)) || addStatus(call, testCase, status));
}

function openStatus({ store }: Call, testCase: Row): TimedRecord | undefined {
  const [last] = store.newestFirst(testCase, SORT);
  return last?.testCaseResolutionStatusType === 'Resolved' ? undefined : last;
}

function addStatus(call: Call, testCase: Row, status: object): TimedRecord {
  const { store, user } = call;
  const record = {
    ...status,
    id: store.newId(),
    stateId: openStatus(call, testCase)?.stateId ?? store.newId(),
    timestamp: store.now(),
    updatedBy: { type: 'user', name: user.name },
    testCaseReference: referenceTo(testCase),
  };
  store.records(testCase, SORT).push(record);
  return record;
}
