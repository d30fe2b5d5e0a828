import { parse } from 'yaml';
import type { Json } from '../../support/catalog.ts';
import { RELEASE } from './helm.ts';

/** Tells Knative's Service from Kubernetes' own. */
export function kindOf({ apiVersion, kind }: Json): string {
  return apiVersion.startsWith('serving.knative.dev/') ? `Knative${kind}` : kind;
}

export function ofKind(objects: Json[], kind: string): Json[] {
  return objects.filter((object) => kindOf(object) === kind);
}

/** An object's name, less the release's. */
export function shortName({ metadata }: Json): string {
  return metadata.name.replace(`${RELEASE}-`, '');
}

export function named(objects: Json[], kind: string, name: string): Json {
  return ofKind(objects, kind).find((object) => shortName(object) === name);
}

/** What a Knative `{ref}` points at. */
export function targetOf(objects: Json[], { ref }: Json): Json {
  return objects.find(
    ({ apiVersion, kind, metadata }) =>
      apiVersion === ref.apiVersion && kind === ref.kind && metadata.name === ref.name,
  );
}

/** Deployments, Jobs and Knative Services. */
export function workloadsIn(objects: Json[]): Json[] {
  return objects.filter(({ spec }) => spec?.template);
}

export function containersOf({ spec }: Json): Json[] {
  return [...(spec.template.spec.initContainers ?? []), ...spec.template.spec.containers];
}

/** A variable that comes from a Secret is given as `{name, key}`. */
export function envOf({ env }: Json): Json {
  return Object.fromEntries(env.map(({ name, value, valueFrom }: Json) => [name, value ?? valueFrom.secretKeyRef]));
}

export function mainEnvOf(workload: Json): Json {
  return envOf(workload.spec.template.spec.containers[0]);
}

export function configIn(objects: Json[]): Json {
  return parse(named(objects, 'ConfigMap', 'config').data['lakeline.yaml']);
}

export function secretOf(name: string, values: Record<string, string>): Json {
  const data = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, btoa(value)]));
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, data };
}
