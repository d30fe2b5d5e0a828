import { answered } from '../../catalog/api.ts';
import type { Problem } from '../../claims/problems.ts';

/** A handler for `catch` that lists a record which the catalog will not take. */
export function refusalOf(series: string, fqn: string): (error: unknown) => Problem {
  return (error) => {
    if (!answered(error, 400)) throw error;
    return { cause: 'refused', message: `The catalog refuses the ${series} of ${fqn}: ${error.reason}` };
  };
}
