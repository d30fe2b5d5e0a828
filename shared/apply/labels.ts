import type { Kind } from '../catalog/catalog.ts';
import type { Entity, TagLabel } from '../catalog/entities.ts';
import { joinFqn, parentFqn, safeName, splitFqn } from '../catalog/fqn.ts';
import type { TagChoice } from '../claims/claim.ts';
import type { Wanted } from '../claims/merge.ts';
import { unique } from '../collections.ts';
import type { Problem } from '../problems.ts';
import type { Luggage } from './luggage.ts';
import { ensure } from './parents.ts';
import type { Labels } from './plan-curation.ts';
import { remember, type Session } from './session.ts';
import { partsOf } from './slots.ts';

type Found = Entity & { disabled?: boolean; mutuallyExclusive?: boolean; teamType?: string; email?: string };
type Label = Pick<TagLabel, 'tagFQN' | 'source'>;

/** Finds the wanted tags and owners in the catalog. Those that it lacks wait, as problems. */
export async function lookUpLabels(
  session: Session,
  wanted: Wanted,
  luggage: Luggage[],
): Promise<{ labels: Labels; missing: Problem[] }> {
  const labels: Labels = { tags: [], owners: [], exclusive: [] };
  const missing: Problem[] = [];
  for (const { tag, ...placed } of wanted.tags) {
    const label = await findTag(session, tag);
    if (label) labels.tags.push({ ...placed, ...label });
    else missing.push({ cause: 'waiting', message: `The catalog has no tag or glossary term ${tag.existing[0]}` });
  }
  for (const name of wanted.owners) {
    const owner = await findOwner(session, name);
    if (owner) labels.owners.push(owner);
    else missing.push({ cause: 'waiting', message: `The catalog has no user, or team of type Group, named ${name}` });
  }
  // An entity is owned by users, or by one team.
  const team = labels.owners.find((owner) => owner.type === 'team');
  if (team) labels.owners = [team];

  const carried = luggage
    .flatMap(({ slots }) => Object.keys(slots).map(partsOf))
    .filter(({ field }) => field === 'tags');
  const names = [...labels.tags.map((label) => label.tagFQN), ...carried.map(({ member }) => member)];
  for (const parent of unique(names.map(parentFqn)))
    if (await isExclusive(session, parent)) labels.exclusive.push(parent);
  return { labels, missing };
}

async function findTag(session: Session, { existing, otherwise }: TagChoice): Promise<Label | undefined> {
  const fallback = otherwise && joinFqn([otherwise.classification, safeName(otherwise.name)]);
  for (const fqn of existing
    .filter((name) => splitFqn(name).length > 1)
    .map((name) => joinFqn(splitFqn(name).map(safeName)))) {
    for (const [kind, source] of [
      ['tag', 'Classification'],
      ['glossaryTerm', 'Glossary'],
    ] as const) {
      const found = await find(session, kind, fqn);
      if (found && !found.disabled) return { tagFQN: found.fullyQualifiedName, source };
    }
  }
  if (!otherwise || !fallback) return undefined;
  const { classification } = otherwise;
  await ensure(session, 'classification', classification, { description: 'Tags that producers of lineage sent.' });
  const tag: Found = await ensure(session, 'tag', fallback, { classification, description: otherwise.name });
  return tag.deleted || tag.disabled ? undefined : { tagFQN: tag.fullyQualifiedName, source: 'Classification' };
}

/** Takes `team:NAME`, `user:NAME`, an e-mail address, or a bare name of a team or else a user. */
async function findOwner(session: Session, owner: string): Promise<{ id: string; type: string } | undefined> {
  const [, prefix, name = owner] = /^(?:(user|team|group):)?(.+)$/is.exec(owner.trim()) ?? [];
  const kind = prefix?.toLowerCase();
  const team = kind === 'user' ? undefined : await find(session, 'team', joinFqn([safeName(name)]));
  if (team?.teamType === 'Group') return { id: team.id, type: 'team' };
  if (kind !== undefined && kind !== 'user') return undefined;
  const [login = name, domain] = name.toLowerCase().split('@');
  const user = await find(session, 'user', joinFqn([safeName(login)]));
  const matches = domain === undefined || user?.email?.toLowerCase() === name.toLowerCase();
  return user && matches ? { id: user.id, type: 'user' } : undefined;
}

async function isExclusive(session: Session, parent: string): Promise<boolean> {
  const kinds: Kind[] = splitFqn(parent).length === 1 ? ['classification', 'glossary'] : ['tag', 'glossaryTerm'];
  for (const kind of kinds) {
    const found = await find(session, kind, parent);
    if (found) return found.mutuallyExclusive === true;
  }
  return false;
}

async function find(session: Session, kind: Kind, fqn: string): Promise<Found | undefined> {
  const found = await remember(session, `found ${kind} ${fqn}`, () => session.catalog.named(kind, fqn));
  return found?.deleted ? undefined : found;
}
