import { createHash } from 'node:crypto';
import type { CollectionName, Read, Write } from './store.ts';

const LONGEST_PLAIN_KEY = 400;

/** PostgreSQL cannot index long text, NUL or a lone surrogate, so such a key is stored as a prefix and a hash. */
export function storedKey(key: string): string {
  if (key.length <= LONGEST_PLAIN_KEY && !/\0|\p{Cs}/u.test(key)) return key;
  const start = key.slice(0, LONGEST_PLAIN_KEY - 100).replace(/\0|\p{Cs}/gu, '');
  return `${start}#${createHash('sha256').update(JSON.stringify(key)).digest('hex')}`;
}

/** Who holds these locks. */
export function leasesOn(keys: string[]): Read {
  return { collection: 'leases', by: 'key', values: keys.map(storedKey) };
}

/** A typed view of one ledger table: how its values are keyed and grouped. */
export class Collection<Value> {
  constructor(
    readonly name: CollectionName,
    readonly keyOf: (value: Value) => string,
    readonly groupOf: (value: Value) => string | undefined = (): undefined => undefined,
  ) {}

  withKeys(keys: string[]): Read {
    return { collection: this.name, by: 'key', values: keys.map(storedKey) };
  }

  inGroups(groups: string[]): Read {
    return { collection: this.name, by: 'group', values: groups.map(storedKey) };
  }

  put(value: Value): Write {
    const group = this.groupOf(value);
    return {
      collection: this.name,
      key: storedKey(this.keyOf(value)),
      group: group === undefined ? null : storedKey(group),
      json: JSON.stringify(value),
    };
  }

  remove(value: Value): Write {
    return this.removeKey(this.keyOf(value));
  }

  removeKey(key: string): Write {
    return { collection: this.name, key: storedKey(key), group: null, json: null };
  }
}
