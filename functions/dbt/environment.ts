import type { Problem } from '../../shared/claims/problems.ts';
import type { Artifacts } from '../../shared/sources/dbt/artifacts.ts';
import type { Node } from '../../shared/sources/dbt/node.ts';
import { nodesIn } from '../../shared/sources/dbt/node.ts';
import { digest, unique } from '../../shared/util/collections.ts';
import type { Memory } from './memory.ts';
import type { Project } from './project.ts';

// A project is identified by its name, its service, and where its models are built.

/** The subject prefix of the problem that lists another environment's runs. */
export const ELSEWHERE = 'dbt elsewhere ';

const DEVELOPMENT = /(^|[^a-z])dev(elop|elopment)?([^a-z]|$)/i;

/** Where a run builds its models (`places`), when the project builds them somewhere else (`usual`). */
export interface Elsewhere {
  places: string[];
  usual: string[];
  /** This run replaces the stored state, which came from a developer's run that merely arrived first. */
  takesOver: boolean;
}

/** Undefined for a run of the project's own environment. One model that changes its schema is only a change. */
export function elsewhereIn(memory: Memory | undefined, { manifest, results }: Artifacts): Elsewhere | undefined {
  const known = new Map([...(memory?.nodes ?? [])].flatMap(([id, { node }]) => (isBuilt(node) ? [[id, node]] : [])));
  if (known.size === 0) return undefined;
  const entries = [...manifest.entries.values()];
  const defers = entries.some(({ deferred, defer_relation }) => deferred || defer_relation);
  const own = nodesIn(manifest).filter((node) => isBuilt(node) && !manifest.entries.get(node.id)?.deferred);
  const usual = new Set([...known.values()].map(placeOf));

  // A model whose own config has changed was moved on purpose.
  const shared = own.filter(
    ({ id, configured }) => known.has(id) && (known.get(id)?.configured ?? configured) === configured,
  );
  const moved = shared.filter((node) => placeOf(node) !== placeOf(known.get(node.id)));
  const isUnexplained = ({ id, configured }: Node): boolean =>
    configured !== undefined && known.get(id)?.configured !== undefined;
  const ran = new Set(results.filter(({ status }) => status !== undefined).map(({ id }) => id));
  const built = own.filter(({ id }) => ran.has(id));
  const movers = new Set(moved);
  const isStray = (node: Node): boolean => movers.has(node) || (!known.has(node.id) && !usual.has(placeOf(node)));
  const isOther =
    (own.length > 0 && own.every(isStray)) ||
    (moved.length > 1 && (moved.length * 2 > shared.length || moved.every(isUnexplained))) ||
    (moved.length > 0 &&
      (defers ||
        (built.length > 0 &&
          built.length < own.length &&
          built.every(isStray) &&
          moved.every((node) => DEVELOPMENT.test(placeOf(node))))));
  if (!isOther) return undefined;

  const places = unique(own.filter(isStray).map(placeOf)).sort();
  const left = moved.length > 0 ? unique(moved.map(({ id }) => placeOf(known.get(id)))).sort() : [...usual];
  const takesOver =
    !defers && left.every((place) => DEVELOPMENT.test(place)) && !places.some((place) => DEVELOPMENT.test(place));
  return { places, usual: left, takesOver };
}

export function elsewhereProblem(
  project: Project,
  { places, usual }: Elsewhere,
): { subject: string; problem: Problem } {
  const name = project.name ?? project.key;
  const named = (all: string[]): string => all.slice(0, 5).join(', ');
  return {
    subject: `${ELSEWHERE}${project.key} ${digest(places)}`,
    problem: {
      cause: 'refused',
      message: `A run of the dbt project ${name} builds in ${named(places)}, not ${named(usual)}. It is of another environment, and is not applied`,
      fix: `Send it to a service of its own. If the project has really moved, run lakeline forget --dbt ${name} --yes, and send this run again`,
    },
  };
}

/** Whether this project builds the node. It does not decide where a source or another project's model is. */
export function isBuilt({ kind, relation, path }: Node): boolean {
  return relation !== undefined && kind !== 'source' && path !== undefined;
}

function placeOf(node: Node | undefined): string {
  return [node?.relation?.database, node?.relation?.schema].filter(Boolean).join('.').toLowerCase();
}
