import { answered, url } from '../../catalog/api.ts';
import type { EntityType } from '../../catalog/entities.ts';
import { PROPERTIES, type PropertyName } from '../../catalog/properties.ts';
import { type Problem, problemWrites } from '../../claims/problems.ts';
import { propertyNameIn } from '../../config/schema.ts';
import { byRule } from '../../resolver/suggested-rules.ts';
import { remember, type Session } from '../state/session.ts';

export interface TypeDocument {
  id: string;
  customProperties?: {
    name: string;
    propertyType: { id: string; name?: string };
    customPropertyConfig?: { config?: { values?: string[] } };
  }[];
}

const NUMERIC = ['integer', 'number'];

/**
 * The catalog's name for each of these properties that can be written. A missing definition is registered. A definition
 * of another type is listed as a problem, never changed, since that would delete its values.
 */
export function usableProperties(
  session: Session,
  type: EntityType,
  desired: PropertyName[],
): Promise<Partial<Record<PropertyName, string>>> {
  if (desired.length === 0) return Promise.resolve({});
  return remember(session, `properties ${type} ${desired.toSorted().join()}`, () =>
    // The server rewrites the whole list at each registration, so only one may be under way.
    session.ledger.withLocks([`properties ${type}`], async (lock) => {
      const owner = await typeNamed(session, type, '?fields=customProperties');
      const usable: Partial<Record<PropertyName, string>> = {};
      for (const property of desired) {
        const name = propertyNameIn(session.config, property);
        const problem = name === undefined ? undefined : await define(session, owner, property, name);
        if (!problem && name !== undefined) usable[property] = name;
        await lock.commit(
          await problemWrites(session.ledger, `property ${type} ${property}`, problem ? [problem] : []),
        );
      }
      return usable;
    }),
  );
}

async function define(
  session: Session,
  owner: TypeDocument,
  property: PropertyName,
  name: string,
): Promise<Problem | undefined> {
  const { type, displayName, description } = PROPERTIES[property];
  const { id } = await remember(session, `type ${type}`, () => typeNamed(session, type));
  const existing = owner.customProperties?.find((defined) => defined.name === name)?.propertyType;
  if (existing) {
    if (existing.id === id || (NUMERIC.includes(existing.name ?? '') && NUMERIC.includes(type))) return undefined;
    return {
      cause: 'clash',
      message: `The custom property ${name} is defined as ${existing.name}, not ${type}, so it is not written`,
      ...byRule({ properties: { [property]: `${name}Lakeline` } }, 'In the config file, give it another name'),
    };
  }
  try {
    const body = { name, displayName, description, propertyType: { id, type: 'type' } };
    await session.catalog.write({ method: 'PUT', path: url`/metadata/types/${owner.id}`, body });
    session.report({ action: 'create', type: 'property', name, details: [] });
    return undefined;
  } catch (error) {
    if (!answered(error, 400, 403)) throw error;
    return { cause: 'refused', message: `The custom property ${name} could not be defined: ${error.reason}` };
  }
}

export async function typeNamed(session: Session, name: string, query = ''): Promise<TypeDocument> {
  const found = await session.catalog.get<TypeDocument>(url`/metadata/types/name/${name}` + query);
  if (!found) throw new Error(`The catalog has no type named ${name}`);
  return found;
}
