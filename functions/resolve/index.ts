import type * as z from 'zod';
import { lineageDataset } from '../../events/openlineage.ts';
import type { EntityName } from '../../shared/catalog/entities.ts';
import { joinFqn, splitFqn } from '../../shared/catalog/fqn.ts';
import { describeDataset } from '../../shared/claims/dataset.ts';
import type { Config } from '../../shared/config/schema.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { SCRATCH } from '../../shared/resolver/exclusions.ts';
import { resolveAsRead } from '../../shared/sources/openlineage/as-read.ts';
import { identify } from '../../shared/sources/openlineage/identify.ts';

/** The answer of `resolve`. */
export interface Resolved {
  status: 'resolved' | 'ambiguous' | 'unresolved' | 'ignored';
  /** What the identifier was read as. */
  dataset?: string;
  type?: EntityName['type'];
  fqn?: string;
  /** Whether the entity is in the catalog now, and not soft-deleted. */
  exists?: boolean;
  evidence?: string;
  because: string;
  gravitino?: string;
  problem?: string;
  fix?: string;
}

export const resolve: LakeFunction<z.output<typeof lineageDataset>> = {
  name: 'resolve',
  summary: 'Says which entity an OpenLineage dataset is, and why. It writes nothing',
  eventType: 'io.lakeline.resolve.requested',
  input: lineageDataset,
  readOnly: true,
  keyOf: ({ namespace, name }): string => `${namespace}/${name}`,
  async run(asked, { clients }): Promise<Resolved> {
    const identity = identify(clients.config, asked);
    if (!identity) return { status: 'ignored', because: 'it is a Delta log or data in memory, and no dataset' };
    if (identity.isScratch) return { status: 'ignored', because: SCRATCH };
    const { binding, problem, excluded, dataset } = await resolveAsRead(clients, identity);
    const read = { dataset: describeDataset(dataset), fix: problem?.fix };
    if (excluded) return { status: 'ignored', ...read, because: excluded };
    if (!binding) {
      return {
        status: problem?.cause === 'ambiguous' ? 'ambiguous' : 'unresolved',
        ...read,
        because: problem?.message ?? '',
      };
    }
    const { entity, evidence, because } = binding;
    const observed = await clients.catalog.named(entity.type, entity.fqn);
    const gravitino = gravitinoId(clients.config, entity);
    return {
      status: 'resolved',
      ...read,
      ...entity,
      exists: !!observed && !observed.deleted,
      evidence,
      because,
      gravitino,
      problem: problem?.message,
    };
  },
};

/** `metalake.catalog.schema.table`. A service is the catalog of its own name, unless a rule maps another to it. */
function gravitinoId({ gravitino, namespaces }: Config, { type, fqn }: EntityName): string {
  const { metalake = 'metalake' } = gravitino;
  const [service = '', ...rest] = splitFqn(fqn);
  const rule = namespaces.find(
    (one) => one.namespace === metalake && one.service === service && (one.database ?? rest[0]) === rest[0],
  );
  // Gravitino has no databases, and keeps topics under a schema named default.
  const below =
    type === 'table'
      ? rest.slice(1)
      : rest.length > 1
        ? [rest[0] ?? '', rest.slice(1).join('/')]
        : ['default', ...rest];
  return joinFqn([metalake, rule?.catalog ?? service, ...below]);
}
