import { joinFqn, safeName } from '../../catalog/fqn.ts';
import { readCheckpoint } from '../../claims/checkpoint.ts';
import { catalogDataset, type Dataset, namedDataset } from '../../claims/dataset.ts';
import type { Config } from '../../config/schema.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { byText } from '../../util/collections.ts';
import type { Content, Key } from './model.ts';

export const NESSIE = 'nessie';
export const DEFAULT_DATABASE = 'default';

/** A branch or tag that we follow. */
export interface Ref {
  name: string;
  isDefault: boolean;
}

/** The dataset and entity name of a Nessie key. */
export interface Place {
  dataset: Dataset;
  /** The entity's name below its database. Several keys may map to the same name. */
  seat: string;
}

/** The namespace of the ref's datasets, as lineage names it too. It also starts the ref's keys in the ledger. */
export function namespaceOf({ name, isDefault }: Ref): string {
  return isDefault ? NESSIE : `${NESSIE}@${name}`;
}

/** The FQN of the ref's database in the catalog. */
export function databaseOf({ services }: Config, { name, isDefault }: Ref): string {
  return joinFqn([services.nessie, isDefault ? DEFAULT_DATABASE : name].map(safeName));
}

export function placeOf(config: Config, ref: Ref, key: Key, { type }: Content): Place {
  if (type === 'NAMESPACE') {
    const seat = joinFqn([safeName(key.join('.'))]);
    return { dataset: catalogDataset('databaseSchema', `${databaseOf(config, ref)}.${seat}`), seat };
  }
  // A quote inside an element would be read as the end of one.
  const elements = key.map((element) => (element.includes('"') ? safeName(element) : element));
  return { dataset: namedDataset(namespaceOf(ref), joinFqn(elements)), seat: seatOf(elements) };
}

/** A table's schema and name in the catalog. A nested namespace is one schema. */
export function seatOf(elements: string[]): string {
  return joinFqn([elements.slice(0, -1).join('.') || 'default', elements.at(-1) ?? ''].map(safeName));
}

/** Orders keys that map to one entity. The first gets the entity, regardless of which was created first. */
export function byRightToSeat(one: Key, other: Key): number {
  return other.length - one.length || byText(JSON.stringify(one), JSON.stringify(other));
}

export function describeKey(ref: Ref, key: Key): string {
  return `${joinFqn(key)} on ${ref.name}`;
}

/** The key of a ref's checkpoint. */
export function refKey(ref: Ref): string {
  return `${namespaceOf(ref)} ref`;
}

/** Undefined until Nessie has been polled. */
export async function defaultBranch(ledger: LedgerReader): Promise<string | undefined> {
  return (await readCheckpoint<{ name: string }>(ledger, refKey({ name: '', isDefault: true })))?.name;
}
