import { readFileSync } from 'node:fs';
import type { Json } from './catalog.ts';
import { commitName } from './delta-log.ts';

const CAPTURED = readFileSync(new URL('../fixtures/minio/commit.json', import.meta.url), 'utf8');

/** A captured webhook body, changed to be about one commit file of the table at `location`. */
export function commitNotification(location: string, version = 0, event = 's3:ObjectCreated:Put'): Json {
  const [bucket, ...names] = `${location.slice('s3://'.length)}/_delta_log/${commitName(version)}`.split('/');
  const [record] = JSON.parse(CAPTURED).Records;
  record.eventName = event;
  record.s3.bucket.name = bucket;
  record.s3.object.key = encodeURIComponent(names.join('/')).replaceAll('%20', '+');
  return { EventName: event, Key: [bucket, ...names].join('/'), Records: [record] };
}
