import type { Entity, Part, Row } from '../model.ts';
import { authorize, isBot } from '../rights.ts';
import type { Call } from '../router.ts';
import { copy, isEmpty } from '../values.ts';
import { create } from './create.ts';
import { prepareCuration } from './curation.ts';
import { restore } from './delete.ts';
import { diffParts, partsOf } from './parts.ts';
import { keepSecrets } from './secrets.ts';
import { type Outcome, update } from './update.ts';

const KEPT_FROM_BOTS = ['description', 'domains', 'dataProducts', 'certification'];
const KEPT_WHEN_OMITTED = ['owners', 'domains', 'extension', 'lifeCycle', 'style', 'testSuite'];
const SET_ONCE = ['serviceType', 'mutuallyExclusive', 'provider'];

/** Creates the drafted entity, or lets it replace the one of that name. */
export function put(call: Call, drafted: Row): { row: Row; echo: Entity; change: Outcome['change'] | 'entityCreated' } {
  const { kind, entity } = drafted;
  const row = call.store.findByName(kind.type, entity.fullyQualifiedName);
  if (!row) return { row: create(call, drafted), echo: entity, change: 'entityCreated' };

  authorize(call, 'EditAll', kind.type);
  const merged = merge(copy(row.entity), entity, isBot(call.user));
  prepareCuration(call, kind, merged, row.parent);
  if (row.entity.deleted) for (const child of call.store.childrenOf(row)) restore(call, child);
  return { row, ...update(call, row, merged) };
}

/** Whatever this does not take from the stored entity is replaced by what was sent, or wiped. */
function merge(stored: Entity, sent: Entity, byBot: boolean): Entity {
  const merged = { ...sent, tags: [...(stored.tags ?? []), ...(sent.tags ?? [])] } as Entity;
  const kept = [
    ...SET_ONCE,
    ...KEPT_WHEN_OMITTED.filter((field) => isEmpty(sent[field])),
    ...(byBot ? ['extension', ...KEPT_FROM_BOTS.filter((field) => !isEmpty(stored[field]))] : []),
  ];
  for (const field of kept) merged[field] = stored[field];
  if (merged.tags?.length === 0) merged.tags = undefined;
  merged.connection = keepSecrets(stored.connection, sent.connection);
  merged.sourceConfig = keepSecrets(stored.sourceConfig, sent.sourceConfig);
  for (const [old, part] of diffParts(partsOf(stored), partsOf(merged)).kept) mergePart(old, part, byBot);
  return merged;
}

function mergePart(stored: Part, sent: Part, byBot: boolean): void {
  if (stored.tags) sent.tags = [...stored.tags, ...(sent.tags ?? [])];
  if (!byBot) return;
  sent.description = stored.description || sent.description;
  if (sent.dataType) sent.displayName = stored.displayName || sent.displayName;
}
