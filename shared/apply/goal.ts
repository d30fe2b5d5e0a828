import type { DataModel, EntityName, TagLabel } from '../catalog/entities.ts';
import { safeName } from '../catalog/fqn.ts';
import type { PropertyName } from '../catalog/properties.ts';
import type { Wanted } from '../claims/merge.ts';
import { byText, groupBy, unique, uniqueBy } from '../collections.ts';
import type { Problem } from '../problems.ts';
import { bindings } from '../resolver/binding.ts';
import { usableProperties } from './definitions.ts';
import { checkedValues } from './extension.ts';
import { lookUpLabels } from './labels.ts';
import type { Luggage } from './luggage.ts';
import type { Labels } from './plan-curation.ts';
import type { Goal } from './plan-entity.ts';
import type { Session } from './session.ts';
import { isText } from './slots.ts';

/**
 * How much is attempted. When the catalog keeps refusing a write we ask for less, so that a replica which
 * does not know a custom property, or a tag that was deleted, costs only that and not the structure.
 */
export const REACHES = ['all', 'no properties', 'text only'] as const;
export type Reach = (typeof REACHES)[number];

export async function goalFor(
  session: Session,
  { type }: EntityName,
  wanted: Wanted,
  luggage: Luggage[],
  reach: Reach,
): Promise<{ goal: Goal; missing: Problem[] }> {
  const { labels, missing } = await lookUpLabels(session, wanted, luggage);
  const goal: Goal = {
    wanted,
    curation: { descriptions: wanted.descriptions, labels, luggage, overwritesOwners: wanted.owners?.overwrite },
  };
  goal.model = await modelFor(session, wanted, labels);
  if (reach === 'text only') {
    const texts = luggage.map((piece) => ({
      ...piece,
      slots: Object.fromEntries(Object.entries(piece.slots).filter(([slot]) => isText(slot))),
    }));
    goal.curation = { ...goal.curation, luggage: texts, textOnly: true };
  }
  if (reach === 'all') {
    const names = await usableProperties(session, type, Object.keys(wanted.properties) as PropertyName[]);
    const own = Object.fromEntries(
      Object.entries(names).map(([property, name]) => [name, wanted.properties[property as PropertyName] ?? null]),
    );
    const theirs = await checkedValues(session, type, wanted.extension);
    goal.properties = { ...theirs.values, ...own };
    missing.push(...theirs.problems);
  }
  return { goal, missing };
}

/** As the official ingestion writes it: with its upstream tables, and the tags and owners that dbt gave. */
async function modelFor(
  { ledger }: Session,
  { model: fact, owners }: Wanted,
  labels: Labels,
): Promise<DataModel | undefined> {
  if (!fact) return undefined;
  const upstream = (await ledger.getAll(bindings, fact.upstream)).map(({ entity }) => entity.fqn);
  const byColumn = groupBy(
    labels.tags.filter(({ by }) => by === 'dbt'),
    ({ column }) => column.map(safeName).join('.').toLowerCase(),
  );
  const tagsOn = (name: string): TagLabel[] =>
    uniqueBy(byColumn.get(name.toLowerCase()) ?? [], ({ tagFQN }) => tagFQN)
      .sort((one, other) => byText(one.tagFQN, other.tagFQN))
      .map(({ tagFQN, source }) => ({ tagFQN, source, labelType: 'Automated', state: 'Suggested' }));
  return {
    ...fact.model,
    upstream: unique(upstream).sort(),
    tags: tagsOn(''),
    owners: owners?.source === 'dbt' ? labels.owners : [],
    columns: fact.model.columns?.map((column) => ({ ...column, tags: tagsOn(column.name) })),
  };
}
