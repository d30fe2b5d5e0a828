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

/** Whether we wrote this version, or cannot tell who did. */
export async function mayBeOurs(session: Session, { updatedBy }: Entity): Promise<boolean> {
  const account = await ownAccount(session);
  return account === '' || (updatedBy ?? account).toLowerCase() === account.toLowerCase();
}
