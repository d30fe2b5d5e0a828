import * as z from 'zod';
import { createEvent, type LakeEvent } from './envelope.ts';
import type { ObjectChange } from './s3-notification.ts';

export { isS3Notification, type ObjectChange, objectChangesIn, readS3Notification } from './s3-notification.ts';

/** A hint that a table's log gained a commit or lost a file. It names no version: the function reads the log. */
export const DELTA_LOG_CHANGED = 'io.lakeline.delta.log.changed';

export const deltaLogChanged = z.object({
  /** The table's root, with its plain key. A table at the root of its bucket is `s3://bucket`. */
  location: z.string().regex(/^s3:\/\/[^/]+(\/.*[^/])?$/s, 'Expected s3://bucket/path, with no trailing slash'),
});

export type DeltaLogChanged = z.output<typeof deltaLogChanged>;

const LOG_ENTRY = /^(?:(?<root>.*[^/])\/)?_delta_log(?:\/(?<file>[^/]*))?$/s;
const COMMIT_FILE = /^\d{20}\.json$/;
const CHECKPOINT_FILE = /^\d{20}\.checkpoint(\.parquet|\.\d{10}\.\d{10}\.parquet|\.[\da-f-]{36}\.(json|parquet))$/i;

/** One event for each table that the changes may have altered or dropped. */
export function deltaEventsFor(changes: ObjectChange[]): LakeEvent<DeltaLogChanged>[] {
  const locations = new Set(changes.flatMap((change) => affectedTable(change) ?? []));
  return [...locations].map((location) =>
    createEvent({ type: DELTA_LOG_CHANGED, source: '/lakeline/s3', key: location, data: { location } }),
  );
}

function affectedTable({ bucket, key, change }: ObjectChange): string | undefined {
  const entry = LOG_ENTRY.exec(key)?.groups;
  if (!entry) return undefined;
  const { root, file = '' } = entry;
  const isCommit = COMMIT_FILE.test(file);
  // A drop and a log cleanup send the same deletes. Only a look at the log tells them apart.
  const mayBeDropped = change === 'removed' && (isCommit || CHECKPOINT_FILE.test(file) || file === '');
  if (!(change === 'created' && isCommit) && !mayBeDropped) return undefined;
  return root ? `s3://${bucket}/${root}` : `s3://${bucket}`;
}
