import { z } from 'zod';

/** An object that refuses unknown members and requires only those of its first argument. */
export function object<Required extends z.ZodRawShape, Optional extends z.ZodRawShape>(
  required: Required,
  optional: Optional,
): z.ZodType<z.infer<z.ZodObject<Required>> & Partial<z.infer<z.ZodObject<Optional>>>> {
  return z.strictObject({ ...z.object(optional).partial().shape, ...required }) as never;
}

export function oneOf(words: string): z.ZodType<string> {
  return z.enum(words.trim().split(/\s+/));
}

export const text = z.string();
export const texts = z.array(text);
export const int32 = z.int32();
export const timestamp = z.int();
/** Profiles and test results refuse a time that looks like seconds. */
export const milliseconds = z.int().min(1e11, 'must be in milliseconds');
export const anyObject = z.record(text, z.unknown());
export const sourceHash = text.min(1).max(32);

export const partName = text.min(1).regex(/^(?!.*::).*$/, 'must not hold "::" or a line break');
export const entityName = partName.max(256);

export const reference = object(
  { id: z.guid(), type: text },
  {
    name: text,
    fullyQualifiedName: text,
    displayName: text,
    description: text,
    deleted: z.boolean(),
    inherited: z.boolean(),
    href: text,
  },
);
export const references = z.array(reference);

export const tagLabel = object(
  {
    tagFQN: text,
    source: oneOf('Classification Glossary'),
    labelType: oneOf('Manual Propagated Automated Derived Generated'),
    state: oneOf('Suggested Confirmed'),
  },
  {
    name: text,
    displayName: text,
    description: text,
    style: anyObject,
    href: text,
    reason: text,
    appliedAt: z.union([text, timestamp]),
    appliedBy: text,
  },
);
export const tags = z.array(tagLabel);

const access = object({ timestamp }, { accessedBy: reference, accessedByAProcess: text });
export const lifeCycle = object({}, { created: access, updated: access, accessed: access });
