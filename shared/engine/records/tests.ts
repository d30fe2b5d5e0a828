import { answered, ignoring, url } from '../../catalog/api.ts';
import { columnFinder } from '../../catalog/columns/column-index.ts';
import { type Entity, entityKey } from '../../catalog/entities.ts';
import { joinFqn, safeName } from '../../catalog/fqn.ts';
import type { Problem } from '../../claims/problems.ts';
import type { TestRecord } from '../../claims/record.ts';
import { insertOnce, noteSent, receipts, type Series } from '../state/receipts.ts';
import type { Session } from '../state/session.ts';
import { ensure } from '../write/parents.ts';
import { sendVerdict, withdrawCase } from './verdicts.ts';

export async function sendTest(target: Series, tests: TestRecord[]): Promise<Problem | undefined> {
  const { session, observed } = target;
  const table = observed.fullyQualifiedName;
  const columnNamed = columnFinder(observed.columns);
  // What came before a withdrawal would only bring the case back.
  const first = tests.findLastIndex(({ withdrawn }) => withdrawn);
  for (const test of tests.slice(Math.max(first, 0))) {
    const { name, timestamp, result } = test;
    const column = test.column === undefined ? undefined : columnNamed(test.column)?.name;
    if (test.column !== undefined && column === undefined) {
      return { cause: 'waiting', message: `The test ${name} waits for the column ${test.column} of ${table}` };
    }
    // The server does not quote the column here, even if its name has a dot.
    const fqn = [table, ...(column ? [column] : []), joinFqn([safeName(name)])].join('.');
    const path = url`/dataQuality/testCases/testCaseResults/${fqn}`;
    if (test.lasting && timestamp <= (target.receipt?.sent ?? 0)) continue;
    if (test.withdrawn) {
      await withdrawCase(target, test, fqn);
      continue;
    }
    const entityLink = `<#E::table::${table}${column ? `::columns::${column}` : ''}>`;
    if (/[<|]/.test(entityLink.slice(1))) {
      return {
        cause: 'refused',
        message: `The catalog cannot link the test ${name} to a name with < or | in it`,
        retry: [],
      };
    }
    // A verdict changes seldom, and the case may have been deleted since the last.
    if (test.lasting) session.memory.delete(entityKey({ type: 'testCase', fqn }));
    if (target.receipt?.testCase?.deleted) await restoreCase(target, fqn);
    else if (target.receipt?.testCase && target.receipt.testCase.fqn !== fqn) await noteCase(target, fqn);
    if (result ? target.receipt?.sent === timestamp : target.receipt?.tried) continue;
    const { isNew, isDeleted } = await ensureCase(target, test, fqn, entityLink);
    if (isDeleted) {
      const message = `The test case ${fqn} was deleted in the catalog, so its results wait`;
      return { cause: 'overruled', message, fix: 'Restore it, or delete it for good to have it made again' };
    }
    // A new case has no result to look for, so one commit notes both it and the try.
    const isFirst = isNew && result !== undefined && !test.lasting;
    if (isNew) await noteCase(target, fqn, isFirst ? timestamp : 0);
    if (!result) continue;
    const send = async (): Promise<void> => {
      await session.catalog.write({ method: 'POST', path, body: { timestamp, ...result } }).catch((error: unknown) => {
        // The case may have been deleted since we looked it up, which the retry must see.
        session.memory.delete(entityKey({ type: 'testCase', fqn }));
        if (!answered(error, 409)) throw error;
      });
      session.report({ action: 'record', type: 'testResult', name: fqn, details: [result.testCaseStatus] });
    };
    if (test.lasting) await sendVerdict(target, test, { fqn, isNew }, send);
    else if (isFirst) await send().then(() => noteSent(target, timestamp));
    else await insertOnce(target, timestamp, path, send);
  }
  return undefined;
}

async function noteCase(target: Series, fqn: string, tries = 0): Promise<void> {
  const tried = Math.max(tries, target.receipt?.tried ?? 0);
  target.receipt = { ...target.receipt, key: target.key, tried, testCase: { fqn } };
  await target.lock.commit([receipts.put(target.receipt)]);
}

async function restoreCase(target: Series, fqn: string): Promise<void> {
  const { catalog, report } = target.session;
  const deleted = await catalog.named('testCase', fqn);
  if (deleted?.deleted) {
    await catalog.restore('testCase', deleted);
    report({ action: 'restore', type: 'testCase', name: fqn, details: [] });
  }
  await noteCase(target, fqn);
}

type Definition = Entity & { entityType?: string; parameterDefinition?: { name: string }[] };

async function ensureCase(
  { session, observed, receipt, isNew: isNewTable }: Series,
  test: TestRecord,
  fqn: string,
  entityLink: string,
): Promise<{ isNew: boolean; isDeleted: boolean }> {
  // A table without tests needs no look-up. If the case has appeared since, the answer is 409.
  if (!receipt && (isNewTable || session.seen?.get(observed.fullyQualifiedName)?.isUntested)) {
    const body = { name: safeName(test.name), ...(await caseBody(session, test, entityLink)) };
    if (await session.catalog.create('testCase', fqn, body).catch(ignoring(409))) {
      session.report({ action: 'create', type: 'testCase', name: fqn, details: [] });
      return { isNew: true, isDeleted: false };
    }
  }
  let isNew = false;
  const { deleted = false } = await ensure(session, 'testCase', fqn, () => {
    isNew = true;
    return caseBody(session, test, entityLink);
  });
  if (deleted) session.memory.delete(entityKey({ type: 'testCase', fqn }));
  return { isNew, isDeleted: deleted };
}

async function caseBody(session: Session, test: TestRecord, entityLink: string): Promise<object> {
  const { definition, parameters = [], column, description } = test;
  const entityType = column ? 'COLUMN' : 'TABLE';
  const define = (name: string): Promise<Definition> =>
    ensure(session, 'testDefinition', joinFqn([safeName(name)]), {
      description: definition.description,
      entityType,
      testPlatforms: [definition.platform],
      parameterDefinition: parameters.map((one) => ({ name: one.name, dataType: 'STRING', required: false })),
    });
  // Definition names are global, and each is for either columns or tables, so a clash gets a suffixed name.
  const named = await define(definition.name);
  const defined =
    named.entityType === entityType ? named : await define(`${definition.name}_${entityType.toLowerCase()}`);
  const parameterValues = parameters.filter(({ name }) =>
    defined.parameterDefinition?.some((one) => one.name === name),
  );
  return { testDefinition: defined.fullyQualifiedName, entityLink, description, parameterValues };
}
