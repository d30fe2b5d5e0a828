// Stands in for Knative's PingSource adapter.
import { randomUUID } from 'node:crypto';
import type { Json } from '../support/catalog.ts';

/** Fires a PingSource once, and gives the status of the answer. */
export async function ping({ metadata, spec }: Json, url: string): Promise<number> {
  const headers = {
    'ce-specversion': '1.0',
    'ce-id': randomUUID(),
    'ce-source': `/apis/v1/namespaces/${metadata.namespace}/pingsources/${metadata.name}`,
    'ce-type': 'dev.knative.sources.ping',
    'ce-time': new Date().toISOString(),
    'content-type': spec.contentType,
  };
  const response = await fetch(url, { method: 'POST', headers, body: spec.data });
  await response.arrayBuffer();
  return response.status;
}

/** Calls `fire` at each second of a cron schedule, in UTC, until the function that it gives is called. */
export function onSchedule(schedule: string, fire: () => void): () => void {
  const isDue = parseCron(schedule);
  let last = Math.floor(Date.now() / 1000);
  const timer = setInterval(() => {
    let due = false;
    while (last < Math.floor(Date.now() / 1000)) due = isDue(new Date(++last * 1000)) || due;
    if (due) fire();
  }, 200);
  return () => clearInterval(timer);
}

/** Takes five fields, or six with seconds first. It knows times of day, as `*`, `N` and steps of `*`. */
function parseCron(schedule: string): (time: Date) => boolean {
  const match = /^(?:(\S+) )?(\S+) (\S+) \* \* \*$/.exec(schedule);
  const fields = [match?.[1] ?? '0', match?.[2] ?? '', match?.[3] ?? ''].map((field) => {
    const [known, exact, step = 1] = /^(?:(\d+)|\*(?:\/(\d+))?)$/.exec(field) ?? [];
    if (!known) throw new Error(`Cannot keep the schedule "${schedule}"`);
    return (value: number) => (exact ? value === Number(exact) : value % Number(step) === 0);
  });
  return (time) =>
    [time.getUTCSeconds(), time.getUTCMinutes(), time.getUTCHours()].every((value, index) => fields[index]?.(value));
}
