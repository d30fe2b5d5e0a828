import { z } from 'zod';
import { badRequest, notFound } from '../errors.ts';
import type { CustomProperty, Fields } from '../model.ts';
import type { Call } from '../router.ts';
import { anyObject, object, reference, references, text, texts, timestamp } from '../schemas/common.ts';

type ValueSchema = (config: unknown) => z.ZodType;

export const enumConfig = object({ values: texts.min(1) }, { multiSelect: z.boolean() });

/** What a value of each property type must look like, given the property's configuration. */
export const PROPERTY_TYPES: Record<string, ValueSchema> = {
  string: () => text,
  markdown: () => text,
  sqlQuery: () => text,
  email: () => text,
  duration: () => text,
  integer: () => z.number().refine(Number.isInteger),
  timestamp: () => timestamp,
  number: () => z.number(),
  enum: enumValue,
  'date-cp': formatted,
  'dateTime-cp': formatted,
  'time-cp': formatted,
  timeInterval: () => object({ start: timestamp, end: timestamp }, {}),
  entityReference: () => reference,
  entityReferenceList: () => references,
  'hyperlink-cp': () => object({ url: text }, { displayText: text }),
  'table-cp': () => object({ columns: texts }, { rows: z.array(anyObject) }),
};

function enumValue(config: unknown): z.ZodType {
  const { values, multiSelect } = enumConfig.parse(config);
  return z
    .array(z.enum(values))
    .max(multiSelect ? values.length : 1)
    .transform((chosen) => chosen.toSorted());
}

/** Reads only the numeric letters of a Java date pattern. */
function formatted(pattern: unknown): z.ZodType {
  const source = String(pattern)
    .replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
    .replace(/'([^']*)'|([a-zA-Z])\2*/g, (run, literal?: string) => {
      return literal ?? (/^([ydHhmsS]+|MM)$/.test(run) ? `\\d{${run.length},}` : '.+');
    });
  return text.regex(new RegExp(`^${source}$`));
}

/** Checks the values that differ from those stored, and gives all of them in their stored form. */
export function checkExtension(call: Call, type: string, extension: Fields, stored: Fields = {}): Fields {
  const checked = Object.entries(extension).map(([name, value]) => {
    if (JSON.stringify(value) === JSON.stringify(stored[name])) return [name, value];
    const property = knownProperty(call, type, name);
    if (!property) throw badRequest(`Unknown custom field ${name}`);
    const typeName = property.propertyType.name ?? '';
    const result = PROPERTY_TYPES[typeName]?.(property.customPropertyConfig?.config).safeParse(value);
    if (!result?.success) throw badRequest(`Custom field ${name} has an invalid value for type ${typeName}`);
    return [name, result.data];
  });
  return Object.fromEntries(checked);
}

/** A replica that meets a value of a property it does not know answers 404, as if the entity were missing. */
export function checkReadable(call: Call, type: string, extension: Fields = {}): void {
  const unknown = Object.keys(extension).find((name) => !knownProperty(call, type, name));
  if (unknown !== undefined) throw notFound(unknown, type);
}

function knownProperty({ store, onStaleReplica }: Call, type: string, name: string): CustomProperty | undefined {
  if (onStaleReplica && store.unannouncedProperties.has(`${type}.${name}`)) return undefined;
  return store.customProperties.get(type)?.find((property) => property.name === name);
}
