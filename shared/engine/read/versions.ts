import { url } from '../../catalog/api.ts';
import type { Entity, EntityType } from '../../catalog/entities.ts';
import { ownAccount, type Session } from '../state/session.ts';

/** An entity's versions that were written after `since`, latest first. Each earlier one costs a call. */
export async function* versionsSince(
  { catalog }: Session,
  type: EntityType,
  observed: Entity,
  since: number,
): AsyncGenerator<Entity> {
  let version: Entity | undefined = observed;
  while (version && version.updatedAt > since) {
    yield version;
    const previous: number = version.changeDescription?.previousVersion ?? version.version;
    version =
      previous < version.version
        ? await catalog.get(url`/${`${type}s`}/${observed.id}/versions/${previous}`)
        : undefined;
  }
}

/** Whether we wrote this version. Undefined if we cannot tell who did. */
export async function isOurVersion(session: Session, { updatedBy }: Entity): Promise<boolean | undefined> {
  const account = await ownAccount(session);
  return account === '' || typeof updatedBy !== 'string'
    ? undefined
    : updatedBy.toLowerCase() === account.toLowerCase();
}

export async function mayBeOurs(session: Session, version: Entity): Promise<boolean> {
  return (await isOurVersion(session, version)) ?? true;
}
