import type { DataModel, EntityName, TagLabel } from '../../catalog/entities.ts';
import { safeName } from '../../catalog/fqn.ts';
import type { PropertyName } from '../../catalog/properties.ts';
import type { Dataset } from '../../claims/dataset.ts';
import type { Desired } from '../../claims/merge.ts';
import type { Problem } from '../../claims/problems.ts';
import { ownPropertyNames, propertyNameIn } from '../../config/schema.ts';
import type { Present } from '../../ownership/last-applied.ts';
import { partsOf } from '../../ownership/slots.ts';
import { bindings } from '../../resolver/binding.ts';
import { byText, groupBy, unique, uniqueBy } from '../../util/collections.ts';
import { inTurns } from '../../util/event-loop.ts';
import { idsShown, idsToShow } from '../plan/column-ids.ts';
import type { Labels } from '../plan/curation.ts';
import { type Goal, planUpdate, type Target } from '../plan/entity.ts';
import { withheldMembers } from '../plan/withheld.ts';
import type { Transfer } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { usableProperties } from './definitions.ts';
import { checkedValues } from './extension.ts';
import { hindrancesTo } from './hindrances.ts';
import { lookUpLabels } from './labels.ts';
import type { Reach } from './reach.ts';

export interface Task {
  entity: EntityName;
  datasets: Dataset[];
  desired: Desired;
  transfer: Transfer[];
  returning?: Goal['returning'];
  /** Set when we may create the entity, and its service. */
  serviceType?: string;
  guessed: Goal['guessed'];
}

export async function goalFor(
  session: Session,
  { entity: { type }, desired, transfer, returning, guessed }: Omit<Task, 'datasets'>,
  present: Present | undefined,
  reach: Reach,
): Promise<{ goal: Goal; missing: Problem[] }> {
  const kept = [
    ...(present?.lastApplied.kept ?? []),
    ...transfer.flatMap((piece) => piece.kept ?? []),
    ...(returning ?? []),
  ];
  const carried = [...transfer, ...kept.filter(({ returned }) => !returned)].flatMap(({ slots }) =>
    Object.entries(slots),
  );
  const hindrances = await hindrancesTo(session, Object.fromEntries(carried));
  const carriedTags = unique(
    carried.map(([slot]) => partsOf(slot)).flatMap(({ field, member }) => (field === 'tags' ? [member] : [])),
  );
  const propagated = Object.entries(present?.lastApplied.marks ?? {}).flatMap(([slot, mark]) =>
    mark.propagated ? [partsOf(slot).member] : [],
  );
  const { labels, missing } = await lookUpLabels(session, desired, [...carriedTags, ...propagated]);
  const goal: Goal = {
    desired,
    curation: {
      descriptions: desired.descriptions,
      labels,
      transfer,
      overwritesOwners: desired.owners?.overwrite,
      withheld: withheldMembers({ kept }),
    },
    guessed,
    returning,
    ownProperties: ownPropertyNames(session.config),
    marks: {},
    vanished: [...hindrances].flatMap(([member, { fix }]) => (fix ? [] : [member])),
  };
  goal.model = await modelFor(session, desired, labels);
  if (reach.textOnly) goal.curation.textOnly = true;
  if (reach.properties === 'ours') goal.curation.transfer = transfer.map((piece) => ({ ...piece, properties: {} }));
  if (reach.properties !== 'none') {
    const names = await usableProperties(session, type, neededProperties(session, desired, present));
    const own = Object.fromEntries(
      Object.entries(names).map(([property, name]) => [name, desired.properties[property as PropertyName] ?? null]),
    );
    const theirs = await checkedValues(session, type, desired.extension);
    goal.properties = { ...theirs.values, ...own };
    goal.marks.revision = propertyNameIn(session.config, 'lakelineRevision');
    missing.push(...theirs.problems);
  }
  return { goal, missing };
}

/** Even a null has its property defined. This one waits for a value, so that an upgrade writes nothing. */
function neededProperties({ config }: Session, { properties }: Desired, present: Present | undefined): PropertyName[] {
  const isInUse = (name = ''): boolean =>
    present?.observed.extension?.[name] !== undefined || present?.lastApplied.properties.includes(name) === true;
  return (Object.keys(properties) as PropertyName[]).filter(
    (one) => one !== 'deltaLastDataChangeAt' || properties[one] !== null || isInUse(propertyNameIn(config, one)),
  );
}

/** What a live entity should become. The property for column ids is defined when a table first needs it. */
export async function targetFor(session: Session, goal: Goal, { observed, lastApplied }: Present): Promise<Target> {
  const target = await inTurns(planUpdate(goal, observed, lastApplied));
  if (!goal.properties || (idsToShow(target.lastApplied) ?? idsShown(session.config, observed)) === undefined)
    return target;
  const { lakelineColumnIds: columnIds } = await usableProperties(session, lastApplied.entity.type, [
    'lakelineColumnIds',
  ]);
  return inTurns(planUpdate({ ...goal, marks: { ...goal.marks, columnIds } }, observed, lastApplied));
}

/** The dbt model as the official ingestion writes it: with its upstream tables, and dbt's tags and owners. */
async function modelFor(
  { ledger }: Session,
  { model: fact, owners }: Desired,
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
