import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { type Checkpoint, checkpoints, readCheckpoint } from '../../claims/checkpoint.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import type { Mapping } from '../../ownership/mappings.ts';

// Adopted entities and edges wait in these checkpoints, and count as somebody else's, until our claims can judge them.

export type Identified = EntityName & { id: string };

/** The parts of an edge that the feeder wrote, and that are not ours yet. Texts are digests. */
export interface EdgeParts {
  source?: string;
  sql?: string;
  description?: string;
  pipeline?: string;
  mappings?: Mapping[];
}

export interface AdoptedEdge {
  from: Identified;
  /** The pipeline that the feeder put on the edge. Its name tells which job drew the edge. */
  drawnBy?: string;
  parts: EdgeParts;
  at: number;
}

/** The adopted edges into one entity. */
export interface AdoptedEdges {
  to: Identified;
  edges: AdoptedEdge[];
}

export interface AdoptedEntity {
  entity: Identified;
  /** Digests of the texts that the feeder created it with, by slot. */
  texts: Record<string, string>;
  location?: string;
  /** It may be a crawler's after all, so it is only ever merged into a table of the very same name or location. */
  doubtful?: true;
  /** The entity that our claims use where the feeder's edges used this one. */
  twin?: EntityName;
}

/** One kind of adoption among the checkpoints, keyed by its entity. */
class Adoptions<State> {
  constructor(private readonly prefix: string) {}

  get(ledger: LedgerReader, entity: EntityName): Promise<State | undefined> {
    return readCheckpoint<State>(ledger, this.prefix + entityKey(entity));
  }

  async *scan(ledger: LedgerReader): AsyncGenerator<State> {
    for await (const { state } of ledger.scan(checkpoints, this.prefix)) yield state as State;
  }

  /** An undefined `state` removes the checkpoint. */
  write(entity: EntityName, state: State | undefined): Write {
    const checkpoint: Checkpoint = { key: this.prefix + entityKey(entity), state };
    return state === undefined ? checkpoints.remove(checkpoint) : checkpoints.put(checkpoint);
  }
}

export const adoptedEdges: Adoptions<AdoptedEdges> = new Adoptions('adopted edges ');
export const adoptedEntities: Adoptions<AdoptedEntity> = new Adoptions('adopted entity ');

/** Whether the edge itself still waits, and not merely details that our events do not carry. */
export function isUndecided({ parts }: AdoptedEdge): boolean {
  return parts.source !== undefined;
}

export function nameOf({ type, fqn }: EntityName): EntityName {
  return { type, fqn };
}
