import type { Identifier } from '../../../events/openlineage-facets.ts';

/** A child's name without its root's, which Airflow and Spark put in front. */
export function taskName(root: Identifier, job: Identifier): string {
  return job.name.startsWith(`${root.name}.`) ? job.name.slice(root.name.length + 1) : job.name;
}
