import { InvalidInput } from '../../events/errors.ts';
import { splitLocation } from '../storage/location.ts';
import type { Config } from './schema.ts';

export function isInListedBucket({ buckets }: Config, location: string): boolean {
  const { scheme, authority } = splitLocation(location);
  return scheme === 's3' && buckets.includes(authority);
}

/** Once the config file lists any bucket, no other is read. */
export function checkBucket(config: Config, location: string): void {
  if (config.buckets.length === 0 || !location.startsWith('s3://') || isInListedBucket(config, location)) return;
  throw new InvalidInput(`The bucket of ${location} is not among those that the config file lists`);
}
