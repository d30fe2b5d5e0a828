import { answered } from '../../../shared/catalog/api.ts';
import { canonicalJson, isPartOf } from '../../../shared/util/collections.ts';

const LONGEST_VALUE = 200;

export function must(condition: unknown, seen: string): asserts condition {
  if (!condition) throw new Error(seen);
}

/** Throws unless `observed` contains `desired`. The server may add fields of its own. */
export function mustHold(what: string, observed: object | undefined, desired: object): void {
  must(observed, `${what} is not there`);
  const shown = (value: unknown): string => canonicalJson(value).slice(0, LONGEST_VALUE);
  for (const [field, value] of Object.entries(desired)) {
    const actual = (observed as Record<string, unknown>)[field];
    must(isPartOf(value, actual), `${what} has ${field} ${shown(actual)}, not ${shown(value)}`);
  }
}

/** Whether the call is refused with one of these statuses. Any other refusal is thrown. */
export function isRefused(call: Promise<unknown>, ...statuses: number[]): Promise<boolean> {
  return call.then(
    () => false,
    (error: unknown) => {
      if (!answered(error, ...statuses)) throw error;
      return true;
    },
  );
}
