import type { EntityType } from '../../shared/catalog/entities.ts';
import type { Fact } from '../../shared/claims/claim.ts';
import { catalogDataset, type Dataset } from '../../shared/claims/dataset.ts';
import type { Problem } from '../../shared/claims/problems.ts';
import type { Node } from './artifacts/node.ts';

const ENTITY_TYPES = new Map<string, EntityType>([
  ['dashboard', 'dashboard'],
  ['ml', 'mlmodel'],
  ['application', 'apiEndpoint'],
]);

/** An edge from each of an exposure's tables to the entity that it names. We never create that entity. */
export function exposureFacts(node: Node, parents: Dataset[], at: number): { facts: Fact[]; problems: Problem[] } {
  const type = ENTITY_TYPES.get(node.exposureType ?? '');
  const fqn = node.meta.open_metadata_fqn;
  if (!type) {
    const message = `${node.id} has no edges: the catalog has no entity for an exposure of type ${node.exposureType}`;
    return { facts: [], problems: [{ cause: 'refused', message }] };
  }
  if (typeof fqn !== 'string' || fqn.trim() === '') {
    const message = `${node.id} has no edges: it does not say which ${type} it is`;
    return { facts: [], problems: [{ cause: 'unresolved', message, fix: 'Give it a meta.open_metadata_fqn' }] };
  }
  const dataset = catalogDataset(type, fqn.trim());
  return { facts: parents.map((from) => ({ kind: 'edge', dataset, at, from, mappings: [] })), problems: [] };
}
