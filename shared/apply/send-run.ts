import { ignoring, url } from '../catalog/api.ts';
import { safeName } from '../catalog/fqn.ts';
import type { RunRecord } from '../claims/record.ts';
import { receipts, type Series } from './receipts.ts';

/** A status is keyed by its timestamp, which an event that arrives late can bring forward. */
export async function sendRun({ session, lock, held, key, receipt }: Series, run: RunRecord): Promise<void> {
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
