import type { Sighting } from './artifacts/catalog-file.ts';
import type { Node } from './artifacts/node.ts';
import type { Relation } from './artifacts/relation.ts';

export interface Compiled {
  at: number;
  sql: string;
  /** Stands for the code that it was compiled from, if that is known. */
  of?: string;
}

/** The newest of each thing that any run has told of a node. */
export interface Known {
  node: Node;
  sighting?: Sighting | undefined;
  compiled?: Compiled | undefined;
  /** When dbt last built it. */
  builtAt?: number | undefined;
  attempts?: Attempts | undefined;
  earlier?: EarlierCode | undefined;
}

/** What became of one version of a model's code. Results up to `after` were those of earlier versions. */
export interface Attempts {
  built?: number;
  failed?: number;
  after?: number;
}

/** An earlier version of a model's code, which was built for all we know. */
export interface EarlierCode extends Pick<Node, 'rawSql' | 'renderedSql' | 'isPython' | 'parents'> {
  /** The time of its manifest. */
  at: number;
  relations: Relation[];
  compiled?: Compiled | undefined;
}
