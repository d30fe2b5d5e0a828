import jsonPatch, { type Operation } from 'fast-json-patch';
import { z } from 'zod';
import { badRequest, unhandled } from './errors.ts';
import { type Call, describeIssues, json } from './router.ts';
import { copy, withoutNulls } from './values.ts';

const patchSchema = z.array(z.looseObject({ op: z.string(), path: z.string() }));

export function readPatch(call: Call): Operation[] {
  const result = patchSchema.safeParse(json(call));
  if (!result.success) throw badRequest(describeIssues(result.error));
  return result.data as Operation[];
}

/** A patch that does not apply, or whose result cannot be read back into a Java object, is a 500 and not a 400. */
export function applyPatch<T>(document: object, operations: Operation[], schema: z.ZodType<T>): T {
  const result = schema.safeParse(withoutNulls(run(document, operations)));
  if (result.success) return result.data;
  const isUnreadable = result.error.issues.some(
    (issue) =>
      ['unrecognized_keys', 'invalid_value', 'invalid_type'].includes(issue.code) ||
      (issue.code === 'too_big' && issue.origin !== 'string'),
  );
  throw (isUnreadable ? unhandled : badRequest)(describeIssues(result.error));
}

function run(document: object, operations: Operation[]): unknown {
  try {
    return jsonPatch.applyPatch(copy(document), operations, true).newDocument;
  } catch (error) {
    const { operation, message } = error as Error & { operation?: Operation };
    throw unhandled(`Cannot ${operation?.op} ${operation?.path}: ${message.split('\n')[0]}`);
  }
}
