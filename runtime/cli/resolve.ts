import type { Resolved } from '../../functions/resolve/index.ts';
import type { Env } from '../../shared/util/env.ts';
import { print, printJson } from './output.ts';
import { withBackend } from './with-backend.ts';

export interface ResolveFlags {
  json?: boolean;
  /** A namespace and a name. */
  symlink?: string[];
  framework?: string;
  metadataUri?: string;
}

/** Exits with 1 unless the dataset resolves to exactly one entity. */
export async function resolve(env: Env, namespace: string, name: string, flags: ResolveFlags): Promise<number> {
  const { symlink, framework, metadataUri } = flags;
  const facets = {
    symlinks: symlink && { identifiers: [{ namespace: symlink[0], name: symlink[1], type: 'TABLE' }] },
    catalog: framework || metadataUri ? { framework, metadataUri } : undefined,
  };
  const { changes, failures, excluded, removed, dryRun, ...rest } = await withBackend(env, 'read', (backend) =>
    backend.call('resolve', { namespace, name, facets }),
  );
  const answer = rest as unknown as Resolved;
  if (flags.json) printJson(answer);
  else print(linesFor(answer));
  return answer.status === 'resolved' ? 0 : 1;
}

function linesFor({
  status,
  type,
  fqn,
  exists,
  dataset,
  evidence,
  because,
  gravitino,
  problem,
  fix,
}: Resolved): string[] {
  const rows = Object.entries({
    'Read as': dataset,
    Because: evidence ? `${because} (${evidence})` : because,
    'In catalog': exists === undefined ? undefined : exists ? 'yes' : 'not yet',
    Gravitino: gravitino,
    Problem: problem,
    Fix: fix,
  });
  return [
    fqn ? `${type} ${fqn}` : status,
    ...rows.flatMap(([label, value]) => (value ? [`  ${label.padEnd(12)}${value}`] : [])),
  ];
}
