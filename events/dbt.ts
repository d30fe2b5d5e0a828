import * as z from 'zod';
import { createEvent, type LakeEvent } from './envelope.ts';
import type { ObjectChange } from './s3-notification.ts';

/** A hint that a folder of dbt artifacts has changed. It names no file: the function reads the folder. */
export const DBT_ARTIFACTS_CHANGED = 'io.lakeline.dbt.artifacts.changed';

export interface DbtArtifactsChanged {
  location: string;
  /** The database service that holds the project's tables. */
  service?: string | undefined;
  /** Searches below the folder and compares every node, as a manual call does. */
  full?: boolean | undefined;
}

export type ArtifactKind = 'manifest' | 'catalog' | 'freshness' | 'results' | 'project';

export const serviceName = z
  .string()
  .trim()
  .regex(/^(?!.*::)[^">\p{Cc}]{1,256}$/u, 'a name has 1 to 256 characters, and no ", > or ::');

const KINDS = new Map<string, ArtifactKind>([
  ['manifest.json', 'manifest'],
  ['catalog.json', 'catalog'],
  ['sources.json', 'freshness'],
  ['dbt_project.yml', 'project'],
]);

/** A run may keep the results of several commands, such as `run_results_test.json`. */
export function artifactKindOf(fileName: string): ArtifactKind | undefined {
  return KINDS.get(fileName) ?? (/run_results.*\.json$/s.test(fileName) ? 'results' : undefined);
}

export function isUnder(location: string, prefix: string): boolean {
  return location === prefix || location.startsWith(`${prefix}/`);
}

/** One event for each folder under the prefixes that gained an artifact. Removals are ignored: old runs just expire. */
export function dbtEventsFor(changes: ObjectChange[], prefixes: string[]): LakeEvent<DbtArtifactsChanged>[] {
  const folders = changes.flatMap(({ bucket, key, change }) => {
    const names = key.split('/');
    const isArtifact = artifactKindOf(names.pop() ?? '') !== undefined;
    const folder = [`s3://${bucket}`, ...names].join('/');
    return change === 'created' && isArtifact && prefixes.some((prefix) => isUnder(folder, prefix)) ? [folder] : [];
  });
  return [...new Set(folders)].map((location) =>
    createEvent({ type: DBT_ARTIFACTS_CHANGED, source: '/lakeline/s3', key: location, data: { location } }),
  );
}
