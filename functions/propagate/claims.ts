import { indexColumns } from '../../shared/catalog/columns/column-index.ts';
import { type EntityName, entityKey } from '../../shared/catalog/entities.ts';
import { splitFqn } from '../../shared/catalog/fqn.ts';
import { type Claim, combine, type Fact } from '../../shared/claims/claim.ts';
import { entityDataset } from '../../shared/claims/dataset.ts';
import { claims } from '../../shared/claims/store.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Clients } from '../../shared/function.ts';
import { appliedEntities } from '../../shared/ownership/last-applied.ts';
import { originIn } from '../../shared/ownership/propagated.ts';
import { isWritten } from '../../shared/propagation/flow.ts';
import { reachedCheckpoint } from '../../shared/propagation/stored.ts';
import { coveringTable } from '../../shared/resolver/selection.ts';
import { sameJson } from '../../shared/util/collections.ts';
import { yieldIfDue } from '../../shared/util/event-loop.ts';
import type { Visited } from './walk.ts';

export const SCOPE_PREFIX = 'propagate ';

type Stated = Required<Pick<Findings, 'claims' | 'checkpoints' | 'entities'>>;

/** One claim for each entity whose tags are to change, and the entities that do not show what is claimed already. */
export async function claimsFor({ ledger, config }: Clients, all: Visited[]): Promise<Stated> {
  const scopeOf = (entity: EntityName): string => SCOPE_PREFIX + entityKey(entity);
  const scopes = all.map(({ entity }) => scopeOf(entity));
  const stored = new Map((await ledger.getAll(claims, scopes)).map((claim) => [claim.scope, claim]));
  const stated: Stated = { claims: [], checkpoints: [], entities: [] };
  for (const visited of all) {
    await yieldIfDue();
    const { entity, reading, before, after } = visited;
    if (!sameJson(before, after)) stated.checkpoints.push(reachedCheckpoint(entity, after));
    // A deleted table keeps its labels, and so its claim: it must not lose them for a moment when it returns.
    if (reading.state === 'deleted' && config.propagate.tags.length > 0) continue;
    // Tags pass through what we may not write, and the fields of a topic are its broker's.
    const isWritable = entity.type !== 'topic' && !coveringTable(config, entity);
    const written = isWritable ? (after?.held.filter(isWritten) ?? []) : [];
    const history = written.length > 0 ? (await ledger.get(appliedEntities, entityKey(entity)))?.history : [];
    // The columns' names are those after every change of columns so far, whatever the sources' clocks say.
    const at = Math.max(0, ...(history ?? []).map((event) => event.at + 1));
    const facts = written.map(
      ({ column, tag, path: [origin] }): Fact => ({
        kind: 'tag',
        dataset: entityDataset(entity),
        at,
        column: splitFqn(column),
        tag: { existing: [tag] },
        origin,
      }),
    );
    const claim: Claim = { scope: scopeOf(entity), source: 'propagate', facts };
    if (!sameJson(stored.get(claim.scope)?.facts ?? [], combine(undefined, claim).facts)) stated.claims.push(claim);
    const wanted = written.map(({ column, tag, path }) => [column, tag, path[0]].join('\n'));
    if (!sameJson(wanted.sort(), labelsShown(visited).sort())) stated.entities.push(entity);
  }
  return stated;
}

function labelsShown({ reading }: Visited): string[] {
  return indexColumns(reading.columns).flatMap(({ suffix, column }) =>
    (column.tags ?? []).flatMap((label) => {
      const origin = originIn(label);
      return origin === undefined ? [] : [[suffix, label.tagFQN, origin].join('\n')];
    }),
  );
}
