import { isJsonObject } from '../../../events/json.ts';
import { isKind } from '../../catalog/catalog.ts';
import type { EntityType } from '../../catalog/entities.ts';
import type { Problem } from '../../claims/problems.ts';
import { didYouMean } from '../../util/text.ts';
import { remember, type Session } from '../state/session.ts';
import { type TypeDocument, typeNamed } from './definitions.ts';
import { find } from './find.ts';

type Definition = NonNullable<TypeDocument['customProperties']>[number];

/** Checks values for other people's custom properties and gives their stored form. One bad value fails a patch. */
export async function checkedValues(
  session: Session,
  type: EntityType,
  desired: Record<string, unknown>,
): Promise<{ values: Record<string, unknown>; problems: Problem[] }> {
  const checked: [string, unknown][] = [];
  const problems: Problem[] = [];
  const key = `defined ${type}`;
  const load = (): Promise<TypeDocument> => typeNamed(session, type, '?fields=customProperties');
  for (const [name, value] of Object.entries(desired)) {
    const defined = (await remember(session, key, load)).customProperties ?? [];
    const definition = defined.find((one) => one.name === name);
    const stored = definition && (await storedForm(session, definition, value));
    if (stored !== undefined) checked.push([name, stored]);
    else if (definition) {
      problems.push({
        cause: 'invalid',
        message: `The value for the custom property ${name} is no ${definition.propertyType.name} that the catalog takes`,
      });
    } else {
      session.memory.delete(key);
      problems.push({
        cause: 'unknown',
        message: `The catalog has no custom property ${name}`,
        fix: didYouMean(
          name,
          defined.map((one) => one.name),
        ),
      });
    }
  }
  return { values: Object.fromEntries(checked), problems };
}

async function storedForm(
  session: Session,
  { propertyType, customPropertyConfig }: Definition,
  value: unknown,
): Promise<unknown> {
  switch (propertyType.name) {
    case 'integer':
    case 'timestamp':
      return Number.isSafeInteger(value) ? value : undefined;
    case 'number':
      return typeof value === 'number' ? value : undefined;
    case 'enum': {
      const chosen = [value].flat().map(String).sort();
      return chosen.every((one) => customPropertyConfig?.config?.values?.includes(one)) ? chosen : undefined;
    }
    case 'entityReference':
      return referenceTo(session, value);
    case 'entityReferenceList': {
      const references = await Promise.all([value].flat().map((one) => referenceTo(session, one)));
      return references.includes(undefined) ? undefined : references;
    }
    case 'timeInterval':
    case 'hyperlink-cp':
    case 'table-cp':
      return isJsonObject(value) ? value : undefined;
    default:
      return typeof value === 'object' ? undefined : String(value);
  }
}

async function referenceTo(session: Session, value: unknown): Promise<object | undefined> {
  if (!isJsonObject(value) || !isKind(value.type) || typeof value.fqn !== 'string') return undefined;
  const found = await find(session, value.type, value.fqn);
  return found && { id: found.id, type: value.type, name: found.name, fullyQualifiedName: found.fullyQualifiedName };
}
