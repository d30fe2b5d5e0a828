import type { EntityName } from '../../catalog/entities.ts';
import { entityKey } from '../../catalog/entities.ts';
import { baseOf, type Dataset, parseDataset } from '../../claims/dataset.ts';
import { gather, ofKind, withEarlierNames } from '../../claims/gather.ts';
import { mentionsOf } from '../../claims/store.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { bindings } from '../../resolver/binding.ts';
import { unique, uniqueBy } from '../../util/collections.ts';

/** These datasets, and all whose name may change with theirs: by an alias, a rename, or a table's id. */
export async function withNamesakes(ledger: LedgerReader, datasets: Dataset[]): Promise<Dataset[]> {
  const found = new Set<Dataset>();
  for (let fresh = unique(datasets.map(baseOf)); fresh.length > 0; ) {
    for (const dataset of fresh) found.add(dataset);
    const facts = await gather(
      ledger,
      fresh.filter((dataset) => parseDataset(dataset).kind === 'location'),
    );
    const identities = (kind: 'exists' | 'gone'): string[] =>
      ofKind(facts, kind).flatMap((fact) => fact.identity ?? []);
    const [named, left, copies] = await Promise.all([
      mentionsOf(ledger, 'name', fresh),
      mentionsOf(ledger, 'gone', identities('exists')),
      mentionsOf(ledger, 'live', identities('gone')),
    ]);
    const related = [...named, ...left, ...copies].map(({ dataset }) => dataset);
    const next = [...ofKind(facts, 'alias').map((fact) => fact.name), ...related];
    fresh = unique(next).filter((dataset) => !found.has(dataset));
  }
  // A former name whose rename was withdrawn cannot be found from the claims, so keep the caller's datasets too.
  return unique([...(await withEarlierNames(ledger, [...found])), ...datasets]);
}

/** The entities that claim an edge from one of these entities, or from a dataset that has none. */
export async function downstreamOf(
  ledger: LedgerReader,
  entities: EntityName[],
  unbound: Dataset[] = [],
): Promise<EntityName[]> {
  const bound = (await ledger.inGroups(bindings, entities.map(entityKey))).map(({ dataset }) => dataset);
  const mentions = await mentionsOf(ledger, 'upstream', unique([...bound, ...unbound].map(baseOf)));
  const targets = await withEarlierNames(ledger, unique(mentions.map(({ dataset }) => dataset)));
  return uniqueBy(
    (await ledger.getAll(bindings, targets)).map(({ entity }) => entity),
    entityKey,
  );
}
