import { ignoring, url } from '../catalog/api.ts';
import { type Column, type Entity, entityKey, type TagLabel } from '../catalog/entities.ts';
import { joinFqn, safeName } from '../catalog/fqn.ts';
import { baseOf, type Dataset } from '../claims/dataset.ts';
import { datasetAt, renamesOf } from '../claims/gather.ts';
import type { CatalogRecord, ProfileRecord, RunRecord, TestRecord } from '../claims/record.ts';
import { positionOf, records, seriesOf } from '../claims/record.ts';
import { groupBy, unique, uniqueBy } from '../collections.ts';
import type { Lock } from '../ledger/ledger.ts';
import { Shelf } from '../ledger/shelf.ts';
import { type Problem, problemWrites } from '../problems.ts';
import { ensure } from './parents.ts';
import type { Session } from './session.ts';
import type { Present } from './written.ts';

/** How far one series of records has got to one entity. */
interface Receipt {
  key: string;
  /** The position of the newest record that is known to have arrived. */
  sent?: number;
  /** The position of the newest that was ever on its way. */
  tried: number;
  /** For a run: every timestamp under which its status may be stored. */
  timestamps?: number[];
}

const receipts = new Shelf<Receipt>('receipts', (receipt) => receipt.key);

interface Delivery extends Present {
  session: Session;
  lock: Lock;
  receipt: Receipt | undefined;
  key: string;
}

/** Sends the records of a live, locked entity. The newest profile and test result stay, for a later move. */
export async function sendRecords(session: Session, lock: Lock, present: Present, datasets: Dataset[]): Promise<void> {
  const all = await recordsOf(session, datasets, present);
  if (all.length === 0) return;
  const problems: Problem[] = [];
  for (const [series, group] of groupBy(all, seriesOf)) {
    const key = `${present.held.id} ${series}`;
    const delivery = { session, lock, ...present, key, receipt: await session.ledger.get(receipts, key) };
    const newest = group.at(-1) as CatalogRecord;
    let problem: Problem | undefined;
    if (newest.kind === 'profile') await sendProfile(delivery, group as ProfileRecord[]);
    else if (newest.kind === 'run') await sendRun(delivery, newest);
    else problem = await sendTest(delivery, group as TestRecord[]);
    if (problem) problems.push({ retry: datasets, ...problem });
    else
      await lock.commit(group.filter((one) => one !== newest || one.kind === 'run').map((one) => records.remove(one)));
  }
  await lock.commit(await problemWrites(session.ledger, `records ${entityKey(present.written.entity)}`, problems));
}

/** Oldest first. A test result goes with the table that bore its name at the time. */
async function recordsOf({ ledger }: Session, datasets: Dataset[], { written }: Present): Promise<CatalogRecord[]> {
  const bases = unique(datasets.map(baseOf));
  const all = await ledger.inGroups(records, bases);
  const renames = all.some((record) => record.kind === 'test') ? await renamesOf(ledger, bases) : [];
  return all
    .filter((record) => (record.kind === 'run' ? 'pipeline' : 'table') === written.entity.type)
    .filter((one) =>
      datasets.includes(one.kind === 'test' ? datasetAt(renames, one.dataset, one.timestamp) : one.dataset),
    )
    .sort((one, other) => positionOf(one) - positionOf(other));
}

/** The server adds a row for every profile or result that it is sent, so where in doubt we look first. */
async function insertOnce(
  delivery: Delivery,
  timestamp: number,
  listPath: string,
  send: () => Promise<void>,
): Promise<void> {
  const { session, lock, key, receipt } = delivery;
  if (receipt?.sent === timestamp) return;
  const range = url`?startTs=${timestamp - 1}&endTs=${timestamp + 1}`;
  const certainlyNew = receipt !== undefined && timestamp > receipt.tried;
  const rows = certainlyNew
    ? undefined
    : await session.catalog.get<{ data: { timestamp: number }[] }>(listPath + range);
  const tried = Math.max(timestamp, receipt?.tried ?? 0);
  if (!rows?.data.some((row) => row.timestamp === timestamp)) {
    await lock.commit([receipts.put({ ...receipt, key, tried })]);
    await send();
  }
  delivery.receipt = { key, tried, sent: timestamp };
  await lock.commit([receipts.put(delivery.receipt)]);
}

async function sendProfile(delivery: Delivery, profiles: ProfileRecord[]): Promise<void> {
  const { session, held, receipt } = delivery;
  const { timestamp, table, columns } = profiles.at(-1) as ProfileRecord;
  const unsent = profiles.filter((profile) => profile.timestamp !== receipt?.sent);
  const systemProfile = uniqueBy(
    unsent.flatMap((profile) => profile.changes),
    (row) => `${row.timestamp} ${row.operation}`,
  );
  const columnProfile = columns.flatMap(({ name, nullCount, min, max }) => {
    const column = columnNamed(held.columns, name);
    const bounds = session.config.profile.minMax && !isPii(held.tags) && !isPii(column?.tags) ? { min, max } : {};
    const values = Object.entries({ nullCount, ...bounds }).filter(([, value]) => value !== undefined);
    return column && values.length > 0 ? [{ name: column.name, timestamp, ...Object.fromEntries(values) }] : [];
  });
  const body = { tableProfile: { timestamp, ...table }, columnProfile, systemProfile };
  await insertOnce(delivery, timestamp, url`/tables/${held.fullyQualifiedName}/tableProfile`, async () => {
    await session.catalog.write({ method: 'PUT', path: url`/tables/${held.id}/tableProfile`, body });
    const details = [`${table.rowCount ?? 'unknown'} rows, ${table.sizeInByte ?? 'unknown'} bytes`];
    session.report({ action: 'record', type: 'profile', name: held.fullyQualifiedName, details });
  });
}

/** A status is keyed by its timestamp, which an event that arrives late can bring forward. */
async function sendRun({ session, lock, held, key, receipt }: Delivery, run: RunRecord): Promise<void> {
  if ((receipt?.sent ?? 0) >= run.revision) return;
  const { timestamp } = run.status;
  const outdated = (receipt?.timestamps ?? []).filter((other) => other !== timestamp);
  const tasks = new Set(held.tasks?.map((task) => task.name));
  const taskStatus = run.status.taskStatus
    .map((task) => ({ ...task, name: safeName(task.name) }))
    .filter((task) => tasks.has(task.name));
  const path = url`/pipelines/${held.fullyQualifiedName}/status`;
  await lock.commit([receipts.put({ ...receipt, key, tried: run.revision, timestamps: [...outdated, timestamp] })]);
  await session.catalog.write({ method: 'PUT', path, body: { ...run.status, executionId: run.runId, taskStatus } });
  for (const old of outdated)
    await session.catalog.write({ method: 'DELETE', path: `${path}/${old}` }).catch(ignoring(404));
  await lock.commit([receipts.put({ key, tried: run.revision, sent: run.revision, timestamps: [timestamp] })]);
  const details = [`run ${run.runId}: ${run.status.executionStatus}`];
  session.report({ action: 'record', type: 'run', name: held.fullyQualifiedName, details });
}

async function sendTest(delivery: Delivery, tests: TestRecord[]): Promise<Problem | undefined> {
  const { session, held } = delivery;
  const table = held.fullyQualifiedName;
  for (const test of tests) {
    const { name, timestamp, result } = test;
    const column = test.column === undefined ? undefined : columnNamed(held.columns, test.column)?.name;
    if (test.column !== undefined && column === undefined) {
      return { cause: 'waiting', message: `The test ${name} waits for the column ${test.column} of ${table}` };
    }
    const entityLink = `<#E::table::${table}${column ? `::columns::${column}` : ''}>`;
    if (/[<|]/.test(entityLink.slice(1))) {
      return {
        cause: 'refused',
        message: `The catalog cannot link the test ${name} to a name with < or | in it`,
        retry: [],
      };
    }
    const fqn = `${table}.${joinFqn([...(column ? [column] : []), safeName(name)])}`;
    const path = url`/dataQuality/testCases/testCaseResults/${fqn}`;
    if (!result) {
      if (!delivery.receipt) await ensureCase(session, test, fqn, entityLink);
      continue;
    }
    await insertOnce(delivery, timestamp, path, async () => {
      await ensureCase(session, test, fqn, entityLink);
      await session.catalog.write({ method: 'POST', path, body: { timestamp, ...result } }).catch(ignoring(409));
      session.report({ action: 'record', type: 'testResult', name: fqn, details: [result.testCaseStatus] });
    });
  }
  return undefined;
}

async function ensureCase(session: Session, test: TestRecord, fqn: string, entityLink: string): Promise<void> {
  const { definition, parameters = [], column, description } = test;
  const testDefinition = joinFqn([safeName(definition.name)]);
  const defined: Entity & { parameterDefinition?: { name: string }[] } = await ensure(
    session,
    'testDefinition',
    testDefinition,
    {
      description: definition.description,
      entityType: column ? 'COLUMN' : 'TABLE',
      testPlatforms: [definition.platform],
      parameterDefinition: parameters.map(({ name }) => ({ name, dataType: 'STRING', required: false })),
    },
  );
  const parameterValues = parameters.filter(({ name }) =>
    defined.parameterDefinition?.some((one) => one.name === name),
  );
  await ensure(session, 'testCase', fqn, { testDefinition, entityLink, description, parameterValues });
}

function columnNamed(columns: Column[] = [], spelling: string): Column | undefined {
  const name = safeName(spelling);
  return (
    columns.find((one) => one.name === name) ?? columns.find((one) => one.name.toLowerCase() === name.toLowerCase())
  );
}

function isPii(tags: TagLabel[] = []): boolean {
  return tags.some(({ tagFQN }) => /^PII\./i.test(tagFQN) && tagFQN !== 'PII.None');
}
