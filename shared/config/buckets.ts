import { InvalidInput } from '../../events/errors.ts';
import { splitLocation } from '../storage/location.ts';
import type { Config } from './schema.ts';

/** Anything else, such as an ARN, could send the S3 client to another host. */
const BUCKET = /^[a-z0-9][\w.-]*$/i;
/** A proxy in front of the store may resolve `..` segments, and so reach another bucket. */
const CLIMBS = /(^|[/\\])\.\.([/\\]|$)/;

export function isInListedBucket({ buckets }: Config, location: string): boolean {
  const { scheme, authority, path } = splitLocation(location);
  return scheme === 's3' && buckets.includes(authority) && !CLIMBS.test(path);
}

/** Once the config file lists any bucket, no other is read. Only the command line can name a local folder. */
export function checkBucket(config: Config, location: string): void {
  const { scheme, authority, path } = splitLocation(location);
  if (scheme === 'file' || isInListedBucket(config, location)) return;
  if (!BUCKET.test(authority)) throw new InvalidInput('An s3:// location must start with the name of a bucket');
  if (CLIMBS.test(path)) throw new InvalidInput(`${location} has a .. in its key, which could lead out of its bucket`);
  if (config.buckets.length === 0) return;
  throw new InvalidInput(`The bucket of ${location} is not among those that the config file lists`);
}
